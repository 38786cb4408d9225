#include "document/text/script.h"

#include "document/text/grammar.h"

/* A space stands for any blanks or none, _ for at least one, @ for a name, which may have dots,
 * ^ for the start of a string, an object or an array, and ~ for the end of a statement. */
/* clang-format off */
static const char *const statements[] = {
    "#!", "'use strict'", "\"use strict\";", "use_@~", "use (^", "show_@~", "rs.initiate(",
    "db.@ ( ^", "db.@ ( )", "db.@ ( @ )~", "db.@ ( @ , ^", "db.@ .@ (", "db .@ .@ (", "db[^",
    "db.getSiblingDB(", "db.getCollection(", "await_@ (",
    "const_@ =", "const_^", "let_@ =", "let_@;~", "let_^", "var_@ =", "var_@;~",
    "@ = ^", "@ = new_", "@ = db.", "@ = @ (",
    "import_@_from ^", "import_^", "import * as_", "from_@_import_", "export_default_^",
    "export_const_", "function_@ ( )", "function_@ ( @ ) {", "function_@ ( @ ,", "async_function_",
    "( async ", "( function ", "( ( ) =>",
    "for ( let_", "for ( var_", "for ( const_", "if ( db.", "if ( !", "try {",
    "print(^", "printjson(", "console.log(", "load(^", "require(^",
};
/* clang-format on */

static bool is_name_character(char c)
{
    return grammar_is_word_character(c) || c == '-';
}

/* Returns false if the text does not start with what the mark stands for. */
static bool take(struct span *text, char mark)
{
    size_t length;
    switch (mark) {
    case ' ':
    case '_':
        length = span_run(*text, ascii_is_space);
        break;
    case '@':
        length = span_run(*text, is_name_character);
        break;
    case '^':
        length = *text->data && strchr("'\"`{[", *text->data);
        break;
    case '~':
        *text = span_after(*text, strspn(text->data, "; \t"));
        return text->length == 0 || strchr("\r\n", *text->data) || span_starts_with(*text, "//");
    default:
        length = *text->data == mark;
    }
    *text = span_after(*text, length);
    return length > 0 || mark == ' ';
}

static bool matches(struct span text, const char *pattern)
{
    while (*pattern && take(&text, *pattern))
        pattern++;
    return *pattern == '\0';
}

bool script_starts(struct span text)
{
    text = span_after(text, span_run(text, ascii_is_space));
    while (*text.data == '#' && text.data[1] != '!') {
        text = span_after(text, strcspn(text.data, "\r\n"));
        text = span_after(text, span_run(text, ascii_is_space));
    }
    for (size_t i = 0; i < COUNT_OF(statements); i++) {
        if (matches(text, statements[i]))
            return true;
    }
    return false;
}
