# Lists the analyses for ext/glue/analyses.c. In sql/NAME.sql, the block NAME_columns declares the
# columns of trend_NAME, one on a line, and then its arguments, as HIDDEN columns called arg_*. The
# block NAME is its query.
FNR == 1 {
    name = FILENAME
    gsub(/^.*\/|\.sql$/, "", name)
    names[++count] = name
    print "#include \"" FILENAME ".h\""
}

/^-- name: / { is_declaration = $3 == name "_columns" }

is_declaration && $2 ~ /^(INTEGER|REAL|TEXT),$/ { columns[name]++ }

is_declaration && $2 == "HIDDEN," {
    needs[name] = needs[name] (arguments[name]++ ? " and " : "the schemas ") substr($1, 5)
}

END {
    print "#define TD_ANALYSES(ROW) \\"
    for (i = 1; i <= count; i++) {
        name = names[i]
        printf "    ROW(%s, %d, %d, \"%s\") \\\n", name, columns[name], arguments[name], needs[name]
    }
    print ""
}
