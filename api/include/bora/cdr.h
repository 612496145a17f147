/* What the code that bora-idl generates is built from. Applications do not call these functions.
 *
 * Nothing here keeps state outside its arguments, so any thread may use it. Only functions that
 * fill a sample allocate. The rules are those of DDS-XTypes 1.3, clause 7.4.3. */
#pragma once

#include <bora/cdr/key.h>
#include <bora/cdr/long_double.h>
#include <bora/cdr/parameter.h>
#include <bora/cdr/reader.h>
#include <bora/cdr/storage.h>
#include <bora/cdr/writer.h>
#include <bora/description.h>
#include <bora/type_objects.h>
