add_library(oid_documents STATIC
            bad_text.c id_form.c key.c rewrite.c source.c validate.c value.c
            readers/archive.c readers/bson.c readers/catalog.c readers/lone_file.c readers/metadata.c
            readers/recognise.c
            readers/crc64.c readers/csv.c readers/csv_columns.c
            readers/csv_row.c readers/folder.c readers/reader.c readers/text.c
            text/calls.c text/literals.c text/number.c text/parser.c text/printer.c text/typed.c
            text/script.c text/vectors.c text/words.c
            text/wrappers.c)
target_link_libraries(oid_documents PUBLIC oid_support PkgConfig::BSON m)
