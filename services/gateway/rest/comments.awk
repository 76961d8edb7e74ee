# Turns the comments above the messages and fields of .proto files into the table of comments.h.
function emit(name) {
    if (comment != "") {
        gsub(/[\\"]/, "\\\\&", comment)
        printf "    {\"%s\", \"%s\"},\n", name, comment
    }
}

BEGIN {
    print "#include \"services/gateway/rest/comments.h\""
    print "const schema_comment_t SCHEMA_COMMENTS[] = {"
}
$1 == "//" {
    sub(/^ *\/\/ */, "")
    comment = (comment == "" ? $0 : comment " " $0)
    next
}
/^message / {
    message = $2
    emit(message)
}
/^  [^ ].* = [0-9]+;/ {
    sub(/ = .*/, "")
    emit(message "." $NF)
}
{ comment = "" }
END {
    print "    {0, 0},"
    print "};"
}
