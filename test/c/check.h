#pragma once

#include <hornbeam/hornbeam.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void check_at(int holds, const char* text, int line) {
    if (holds) return;
    fprintf(stderr, "line %d: %s\nthe last error: %s\n", line, text, hornbeam_last_error());
    exit(EXIT_FAILURE);
}

#define CHECK(condition) check_at(condition, #condition, __LINE__)
#define SUCCEEDS(call) CHECK((call) == HORNBEAM_SUCCESS && *hornbeam_last_error() == '\0')
#define FAILS(call, status, words) CHECK((call) == (status) && strstr(hornbeam_last_error(), words) != NULL)
