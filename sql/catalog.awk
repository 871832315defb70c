# Describes the files of sql/analyses/ and sql/findings/ to ext/glue/analyses.c.
# docs/extending.md says what such a file holds.
FNR == 1 {
    name = FILENAME
    gsub(/^.*\/|\.sql$/, "", name)
    is_finding = FILENAME ~ /findings\/[^\/]*$/
    if (is_finding) name = name "_findings"
    names[++count] = name
    if (is_finding) findings[name] = 1
    print "#include \"" FILENAME ".h\""
}

function unbraced(word) {
    gsub(/[{}]/, "", word)
    return "\"" word "\""
}

# What follows the equals sign, as a C string. The parentheses keep it one operand.
function value(line) {
    sub(/^[^=]*= */, "", line)
    gsub(/[\\"]/, "\\\\&", line)
    return "\"(" line ")\""
}

/^-- threshold [{][a-z0-9_]+[}] = / {
    thresholds[name] = thresholds[name] "{" unbraced($3) ", TD_LITERAL(" value($0) ")}, "
}

/^-- option :[a-z0-9_]+ (REAL|TEXT)$/ {
    type = $4 == "REAL" ? "cJSON_Number" : "cJSON_String"
    options[name] = options[name] "{\"" $3 "\", " type "}, "
}

/^-- name: / { is_declaration = $3 == name "_columns" }

/^-- name: / && $3 == name "_data" { data[name] = name "_data_sql" }

is_declaration && $2 ~ /^(INTEGER|REAL|TEXT),$/ { columns[name]++ }

is_declaration && $2 == "HIDDEN," && $1 != "arg_options" {
    schemas[name] = schemas[name] "\"" substr($1, 5) "\", "
    needs[name] = needs[name] (schema_count[name]++ ? " and " : "the schemas ") substr($1, 5)
}

END {
    for (i = 1; i <= count; i++) {
        name = names[i]
        print "static const sql_file " name "_file = {"
        print "    .name = \"" name "\", .sql = " name "_sql,"
        if (name in data) print "    .data_sql = " data[name] ","
        print "    .thresholds = {" thresholds[name] "{0}},"
        print "    .options = {" options[name] "{0}},"
        print "    .schemas = {" schemas[name] "NULL}};"
        if (name in findings)
            finding_rows = finding_rows " &" name "_file,"
        else
            analysis_rows = analysis_rows sprintf(" ROW(%s, %d, %d, \"%s\")", name, columns[name],
                                                  schema_count[name], needs[name])
    }
    print "#define TD_ANALYSES(ROW)" analysis_rows
    print "#define TD_FINDINGS" finding_rows
}
