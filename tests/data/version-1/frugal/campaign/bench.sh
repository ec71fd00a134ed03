for file in src/*.sh; do . "./$file"; done

echo "METRIC ms=$((100 * (a + b + c + d + e) + AUTORESEARCH_SEED % 97 + $$ * 7919 % 97))"
