/* An ODBC driver that is SQLite's, with Db2's attributes for LOAD, and with the fault that $DRIVER_FAULT names. It loads nothing by itself. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL(f) ((__typeof__(&f))dlsym(RTLD_NEXT, #f))

static int32_t *loaded;
static uint16_t *statuses;
static intptr_t rows, loading;

static int has(const char *fault) { return getenv("DRIVER_FAULT") && !strcmp(getenv("DRIVER_FAULT"), fault); }

static void note(const char *what, intptr_t n) {
  FILE *log = fopen(getenv("DRIVER_LOG"), "a");
  fprintf(log, "%s %d\n", what, (int)n);
  fclose(log);
}

short SQLSetStmtAttr(void *statement, int attribute, void *value, int length) {
  switch (attribute) {
  case 2482:
    note("load", loading = (intptr_t)value);
    if (!loading && has("leaves a row out")) --*loaded;
    return 0;
  case 2527:
    loaded = value;
    return 0;
  case 2529:
    return 0;
  case 20:
    statuses = value;
    break;
  case 22:
    rows = (intptr_t)value;
  }
  return REAL(SQLSetStmtAttr)(statement, attribute, value, length);
}

short SQLExecute(void *statement) {
  short outcome = REAL(SQLExecute)(statement);
  if (loading) note("rows", rows), *loaded += rows;
  if (!has("calls a failed row a success")) return outcome;
  statuses[rows - 1] = 5;
  return 1;
}

short SQLRowCount(void *statement, int64_t *count) {
  if (loading) note("a call that LOAD forbids", 0);
  return REAL(SQLRowCount)(statement, count);
}

short SQLDescribeCol(void *statement, uint16_t column, char *name, short room, short *length, short *type, uint64_t *size, short *digits, short *nullable) {
  uint64_t whole;
  short outcome = REAL(SQLDescribeCol)(statement, column, name, room, length, type, &whole, digits, nullable);
  memcpy(size, &whole, has("has short lengths") ? 4 : 8);
  return outcome;
}

short SQLGetInfo(void *connection, uint16_t question, void *answer, short room, short *length) {
  short outcome = REAL(SQLGetInfo)(connection, question, answer, room, length);
  if (question == 81 && has("has no extensions")) *(uint32_t *)answer = 0;
  return outcome;
}
