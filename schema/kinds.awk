# Runs ahead of embed.awk. It reads schema/registry.def, and in the .sql file that follows replaces
# the names of kinds and of their properties with numbers. schema/registry.h shows how they are used.
function add_to_list(list, item) {
    return list (list == "" ? "" : ", ") item
}

function value_of(word) {
    if (word in kind_number) return kind_number[word]
    if (word in kinds_with) return "(" kinds_with[word] ")"
    if (word == "TD_KIND_NAMES") return "VALUES " kind_names
    printf "%s:%d: no kind in the registry is called or has %s\n", FILENAME, FNR, word >"/dev/stderr"
    exit 1
}

FILENAME ~ /\.def$/ {
    if ($0 !~ /^KIND\(/) next
    words = split($0, row, /[(),| ]+/)
    split($0, quoted, "\"")
    kind_number[row[2]] = row[3]
    kind_names = add_to_list(kind_names, "(" row[3] ", '" quoted[2] "')")
    for (i = 4; i <= words; i++)
        if (row[i] ~ /^TD_/) kinds_with[row[i]] = add_to_list(kinds_with[row[i]], row[3])
    next
}

# A comment on a line of its own stays as it is.
!/^ *--/ {
    while (match($0, /TD_[A-Z0-9_]+/)) {
        value = value_of(substr($0, RSTART, RLENGTH))
        $0 = substr($0, 1, RSTART - 1) value substr($0, RSTART + RLENGTH)
    }
}
