# Turns a .sql file into a C header. The text after each line `-- name: NAME` becomes the string
# NAME_sql; what stands before the first such line describes the file and is left out.
# With `-v whole=NAME`, any file becomes the one string NAME.
function begin_string(name) {
    print "__attribute__((unused)) static const char " name "[] ="
    in_string = 1
}

function end_string() {
    if (in_string) print "    \"\";"
}

BEGIN { if (whole) begin_string(whole) }

/^-- name: [a-z0-9_]+$/ {
    end_string()
    begin_string($3 "_sql")
    next
}

in_string {
    gsub(/[\\"?]/, "\\\\&")
    print "    \"" $0 "\\n\""
}

END { end_string() }
