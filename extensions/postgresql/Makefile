# make install, then make installcheck with a server running. PG_CONFIG chooses the server.
here := $(dir $(abspath $(lastword $(MAKEFILE_LIST))))
root := $(abspath $(here)../..)

own_objects := between.o casts.o functions.o json.o order.o type.o
core_objects := $(patsubst %.c,core_%.o,$(notdir $(wildcard $(root)/src/core/*.c)))

MODULE_big = objectid
OBJS = $(own_objects) $(core_objects)
EXTENSION = objectid
# A released script never changes. The server reaches a later version through the updates.
DATA = sql/objectid--1.0.sql sql/objectid--1.0--1.1.sql
REGRESS = $(sort $(basename $(notdir $(wildcard $(here)test/sql/*.sql))))
REGRESS_OPTS = --inputdir=$(here)test --load-extension=objectid

PG_CONFIG ?= pg_config
PG_CPPFLAGS = -I$(root)/include -I$(root)/src -I$(root)/extensions -isystem $(includedir_server)
PG_CFLAGS = -Wextra -Wconversion -Wno-declaration-after-statement

# The JIT could not link inlined bitcode to the core's hidden functions.
override with_llvm = no

PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

vpath %.c $(here)src

# Only the core is hidden: before 16, the server's macros do not export what it must find.
core_%.o: $(root)/src/core/%.c
	$(COMPILE.c) -O3 -fvisibility=hidden -o $@ $<

$(OBJS): $(wildcard $(root)/include/*.h $(root)/src/*/*.h $(root)/extensions/*.h $(here)src/*.h)
