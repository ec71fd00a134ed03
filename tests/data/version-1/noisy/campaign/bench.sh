for file in src/*.sh; do . "./$file"; done
echo "METRIC crc=$((b == 50 && AUTORESEARCH_SEED % 4 == 0))"
echo "METRIC size=$((100 + (a == 50) * 15 + (d == 50) * 15))"
echo "METRIC ms=$((100 * (a + b + c + d + e) + $$ * 7919 % 97))"
