/* The macros that a compiler computes, and so does not list. The reader computes the first three. */
#define __LINE__
#define __FILE__
#define __COUNTER__
#define __DATE__ "Jan  1 1970"
#define __TIME__ "00:00:00"
#define __has_include __has_include
#define __has_include_next __has_include_next
#define __has_attribute(name) 0
#define __has_c_attribute(name) 0
#define __has_builtin(name) 0
#define __has_feature(name) 0
#define __has_extension(name) 0
