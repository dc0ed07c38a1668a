// For a program whose `main` is in a library.
typedef int nothing;
