#include "datetimes.h"

#include "imports.h"

#define SECONDS_PER_DAY 86400

static PyObject *datetime_class, *timedelta_class, *naive_epoch, *utc_epoch, *one_second;

bool datetimes_import(void)
{
    datetime_class = import_from("datetime", "datetime");
    if (!datetime_class)
        return false;
    timedelta_class = import_from("datetime", "timedelta");
    if (!timedelta_class)
        return false;
    one_second = PyObject_CallFunction(timedelta_class, "ii", 0, 1);
    if (!one_second)
        return false;
    naive_epoch = PyObject_CallMethod(datetime_class, "fromisoformat", "s", "1970-01-01T00:00");
    if (!naive_epoch)
        return false;
    utc_epoch = PyObject_CallMethod(datetime_class, "fromisoformat", "s", "1970-01-01T00:00Z");
    return utc_epoch != NULL;
}

/* Unlike datetime.fromtimestamp, a sum passes 2038 where time_t has 32 bits. */
PyObject *datetimes_from_seconds(int64_t seconds)
{
    PyObject *elapsed = PyObject_CallFunction(
        timedelta_class, "ii", (int)(seconds / SECONDS_PER_DAY), (int)(seconds % SECONDS_PER_DAY));
    if (!elapsed)
        return NULL;
    PyObject *time = PyNumber_Add(utc_epoch, elapsed);
    Py_DECREF(elapsed);
    return time;
}

static PyObject *since_epoch(PyObject *time)
{
    int is_datetime = PyObject_IsInstance(time, datetime_class);
    if (is_datetime < 0)
        return NULL;
    if (!is_datetime)
        return PyErr_Format(PyExc_TypeError, "the time must be a datetime, not %R", Py_TYPE(time));
    PyObject *offset = PyObject_CallMethod(time, "utcoffset", NULL);
    if (!offset)
        return NULL;
    PyObject *epoch = offset == Py_None ? naive_epoch : utc_epoch;
    Py_DECREF(offset);
    return PyNumber_Subtract(time, epoch);
}

bool datetimes_to_seconds(int64_t *seconds, PyObject *time)
{
    PyObject *elapsed = since_epoch(time);
    if (!elapsed)
        return false;
    PyObject *whole = PyNumber_FloorDivide(elapsed, one_second);
    Py_DECREF(elapsed);
    if (!whole)
        return false;
    *seconds = PyLong_AsLongLong(whole);
    Py_DECREF(whole);
    return !PyErr_Occurred();
}
