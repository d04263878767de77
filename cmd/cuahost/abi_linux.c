#include "abi.h"

#include <dlfcn.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>

typedef void (*callback)(void *context, int32_t status, host_buf result, host_buf error);

static struct {
	bool (*abi_is_compatible)(uint16_t major, uint16_t minor);
	int32_t (*create)(const uint8_t *, size_t, void **handle, host_buf *error);
	int32_t (*metadata_json)(void *handle, host_buf *json, host_buf *error);
	int32_t (*list_tools_json)(void *handle, host_buf *json, host_buf *error);
	int32_t (*invoke)(void *handle, const uint8_t *, size_t, const uint8_t *, size_t,
	                  callback, void *context, void **operation, host_buf *error);
	int32_t (*shutdown)(void *handle, callback, void *context, void **operation, host_buf *error);
	void (*operation_release)(void **operation);
	void (*buffer_free)(host_buf *);
} abi;

// dlerror's text belongs to the thread, which a goroutine may leave.
static const char *load_error(void) {
	static char text[1024];
	snprintf(text, sizeof text, "%s", dlerror());
	return text;
}

#define BIND(name) (abi.name = dlsym(library, "cua_driver_" #name "_v1"))

const char *host_load(const char *path) {
	void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	if (!library || !BIND(abi_is_compatible) || !BIND(create) || !BIND(metadata_json) || !BIND(list_tools_json) ||
	    !BIND(invoke) || !BIND(shutdown) || !BIND(operation_release) || !BIND(buffer_free)) {
		return load_error();
	}
	return abi.abi_is_compatible(1, 1) ? NULL : "the library does not offer ABI 1.1";
}

host_reply host_create(const uint8_t *options, size_t options_len, void **handle) {
	host_reply reply = {0};
	reply.status = abi.create(options, options_len, handle, &reply.error);
	return reply;
}

host_reply host_metadata(void *handle) {
	host_reply reply = {0};
	reply.status = abi.metadata_json(handle, &reply.result, &reply.error);
	return reply;
}

host_reply host_list_tools(void *handle) {
	host_reply reply = {0};
	reply.status = abi.list_tools_json(handle, &reply.result, &reply.error);
	return reply;
}

// A pending operation is completed on one of the library's threads. Waiting
// for it here keeps those threads out of Go.
typedef struct {
	sem_t done;
	void *operation;
	host_buf refusal; // why the operation did not start
	host_reply reply;
} pending;

static void complete(void *context, int32_t status, host_buf result, host_buf error) {
	pending *p = context;
	p->reply = (host_reply){status, result, error};
	sem_post(&p->done);
}

static host_reply await(pending *p, int32_t start_status) {
	if (start_status == 0) {
		while (sem_wait(&p->done) != 0) {
			// Interrupted by a signal.
		}
		abi.operation_release(&p->operation);
	} else {
		p->reply = (host_reply){.status = start_status, .error = p->refusal};
	}
	sem_destroy(&p->done);
	return p->reply;
}

host_reply host_invoke(void *handle, const uint8_t *name, size_t name_len, const uint8_t *args, size_t args_len) {
	pending p = {0};
	sem_init(&p.done, 0, 0);
	return await(&p, abi.invoke(handle, name, name_len, args, args_len, complete, &p, &p.operation, &p.refusal));
}

host_reply host_shutdown(void *handle) {
	pending p = {0};
	sem_init(&p.done, 0, 0);
	return await(&p, abi.shutdown(handle, complete, &p, &p.operation, &p.refusal));
}

void host_free(host_reply reply) {
	abi.buffer_free(&reply.result);
	abi.buffer_free(&reply.error);
}
