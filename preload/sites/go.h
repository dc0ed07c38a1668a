// A Go program that uses libc takes the preload, but starts its children past libc.
#ifndef TICKPROF_SITES_GO_H
#define TICKPROF_SITES_GO_H

// For the constructor. In such a program it hooks the one function through which Go makes those calls.
void go_hook_children(void);

#endif
