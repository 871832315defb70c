# Turns a .sql file into a C header. The text after each line `-- name: NAME` becomes the string
# NAME_sql; what stands before the first such line describes the file and is left out.
function end_string() {
    if (in_string) print "    \"\";"
}

/^-- name: [a-z0-9_]+$/ {
    end_string()
    print "__attribute__((unused)) static const char " $3 "_sql[] ="
    in_string = 1
    next
}

in_string {
    gsub(/[\\"?]/, "\\\\&")
    print "    \"" $0 "\\n\""
}

END { end_string() }
