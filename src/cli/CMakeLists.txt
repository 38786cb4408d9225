add_library(oid_cli STATIC chart.c command.c forms.c output.c time_option.c zone.c)
target_link_libraries(oid_cli PUBLIC oid_support)

add_executable(oid oid.c id_input.c
               commands/check.c commands/convert.c commands/inspect.c commands/new.c
               commands/range.c commands/scan.c commands/time.c)
target_link_libraries(oid PRIVATE oid_cli)
