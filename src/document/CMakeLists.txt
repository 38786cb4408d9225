add_library(oid_document STATIC
    bad_text.c
    filter.c
    id_form.c
    id_key.c
    id_rules.c
    id_shape.c
    key.c
    outline.c
    path.c
    splice.c
    style.c
    text/calls.c
    text/literals.c
    text/number.c
    text/parser.c
    text/printer.c
    text/quick.c
    text/script.c
    text/typed.c
    text/vectors.c
    text/words.c
    text/wrappers.c
    update.c
    validate.c
    value.c
)
target_link_libraries(oid_document PUBLIC oid_base PkgConfig::BSON m)
