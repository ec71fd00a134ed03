for file in src/*.sh; do . "./$file"; done

echo "METRIC ms=$(((a + b + c + d + e) * 100 + AUTORESEARCH_SEED % 7 + $$ * 7919 % 11))"
