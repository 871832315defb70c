# Reads schema/registry.def and then the scripts of all formats, and writes the columns of each
# table as the macro TD_COLUMNS_OF_<table>, for schema/registry.c. A script declares one column on
# a line, with its type: inside `CREATE TABLE name (`, or as `ALTER TABLE name ADD COLUMN ...`.
function table_named(word) {
    sub(/^main\./, "", word)
    if (!(word in columns)) tables[++count] = word
    columns[word] = columns[word] ""
    return word
}

function add_column(table, name, type) {
    if (name == "rank" || name == "step" || name == "source_id") {
        sub(/_id$/, "", name)
        flags[table] = flags[table] ".has_" name " = true, "
        return
    }
    columns[table] = columns[table] sprintf("    {\"%s\", %d, %s, %s}, \\\n", name, format,
        type ~ /^REAL/ ? "true" : "false", name in referent ? referent[name] : "TD_NO_TABLE")
}

FILENAME ~ /\.def$/ {
    if (split($0, row, /[(), ]+/) && row[1] == "REFERENCE") referent[row[2]] = row[3]
    next
}

FNR == 1 {
    depth = split(FILENAME, folders, "/")
    format = folders[depth - 1] + 0
}

/^CREATE TABLE / { open_table = table_named($3) }

open_table && $1 ~ /^[a-z]/ && $2 ~ /^(INTEGER|REAL|TEXT|BLOB)/ { add_column(open_table, $1, $2) }

/^\)/ || /^CREATE .*;/ { open_table = "" }

/^ALTER TABLE [^ ]+ ADD COLUMN / { add_column(table_named($3), $6, $7) }

END {
    for (i = 1; i <= count; i++) {
        table = tables[i]
        printf "#define TD_COLUMNS_OF_%s %s.columns = (const td_column_spec[]){ \\\n%s    {0}}\n",
            table, flags[table], columns[table]
    }
}
