// The runtime's C ABI (1.1), loaded at run time and made blocking.
#include <stddef.h>
#include <stdint.h>

typedef struct {
	uint8_t *data;
	size_t len;
	size_t capacity;
} host_buf;

// A host_reply's buffers belong to the caller, who passes it to host_free.
typedef struct {
	int32_t status; // 0 for success
	host_buf result;
	host_buf error;
} host_reply;

// host_load returns NULL, or the reason why the library cannot be used.
const char *host_load(const char *path);

host_reply host_create(const uint8_t *options, size_t options_len, void **handle);
host_reply host_metadata(void *handle);
host_reply host_list_tools(void *handle);
host_reply host_invoke(void *handle, const uint8_t *name, size_t name_len, const uint8_t *args, size_t args_len);
host_reply host_shutdown(void *handle);
void host_free(host_reply reply);
