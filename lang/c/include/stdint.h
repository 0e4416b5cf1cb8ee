#ifndef _STDINT_H
#define _STDINT_H
typedef signed char int8_t, int_least8_t;
typedef unsigned char uint8_t, uint_least8_t;
#define INT8_MIN (-INT8_MAX - 1)
#define INT8_MAX 0x7f
#define UINT8_MAX 0xff
#define INT8_C(value) value
#define UINT8_C(value) value
typedef short int16_t, int_least16_t;
typedef unsigned short uint16_t, uint_least16_t;
#define INT16_MIN (-INT16_MAX - 1)
#define INT16_MAX 0x7fff
#define UINT16_MAX 0xffff
#define INT16_C(value) value
#define UINT16_C(value) value
typedef int int32_t, int_least32_t;
typedef unsigned uint32_t, uint_least32_t;
#define INT32_MIN (-INT32_MAX - 1)
#define INT32_MAX 0x7fffffff
#define UINT32_MAX 0xffffffffU
#define INT32_C(value) value
#define UINT32_C(value) value ## U
typedef long int64_t, int_least64_t;
typedef unsigned long uint64_t, uint_least64_t;
#define INT64_MIN (-INT64_MAX - 1)
#define INT64_MAX 0x7fffffffffffffffL
#define UINT64_MAX 0xffffffffffffffffUL
#define INT64_C(value) value ## L
#define UINT64_C(value) value ## UL
typedef signed char int_fast8_t;
typedef unsigned char uint_fast8_t;
typedef long int_fast16_t, int_fast32_t, int_fast64_t, intptr_t, intmax_t;
typedef unsigned long uint_fast16_t, uint_fast32_t, uint_fast64_t, uintptr_t, uintmax_t;
#define INTPTR_MAX INT64_MAX
#define UINTPTR_MAX UINT64_MAX
#define PTRDIFF_MAX INT64_MAX
#define SIZE_MAX UINT64_MAX
#endif
