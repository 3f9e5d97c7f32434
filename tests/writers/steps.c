/* Preloaded into a writer. Before each change to a file under STEPS_ROOT it tells steps.py, and waits for the answer. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* Whether the call is to fail as on a full disk. Nobody listens between runs. */
static int fails(const char *call, const char *path) {
  const char *root = getenv("STEPS_ROOT");
  if (!root || strncmp(path, root, strlen(root))) return 0;
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  strncpy(address.sun_path, getenv("STEPS_SOCKET"), sizeof address.sun_path - 1);
  char text[4200], answer = 0;
  int before = errno, line = socket(AF_UNIX, SOCK_SEQPACKET, 0);
  if (!connect(line, (struct sockaddr *)&address, sizeof address)) {
    send(line, text, snprintf(text, sizeof text, "%d %s %.4096s", getpid(), call, path), MSG_NOSIGNAL);
    while (recv(line, &answer, 1, 0) < 0 && errno == EINTR) {}
  }
  close(line);
  errno = answer == 'F' ? ENOSPC : before;
  return answer == 'F';
}

static int fails_on(const char *call, int handle) {
  char link[32], path[4096] = {0};
  snprintf(link, sizeof link, "/proc/self/fd/%d", handle);
  int before = errno, known = handle > 2 && readlink(link, path, sizeof path - 1) > 0;
  errno = before;
  return known && fails(call, path);
}

#define STEP(type, name, parameters, arguments, check, failure) \
  type name parameters { return check ? failure : ((type(*) parameters)dlsym(RTLD_NEXT, #name))arguments; }

STEP(ssize_t, write, (int f, const void *b, size_t n), (f, b, n), fails_on("write", f), -1)
STEP(ssize_t, pwrite, (int f, const void *b, size_t n, off_t o), (f, b, n, o), fails_on("write", f), -1)
STEP(ssize_t, pwrite64, (int f, const void *b, size_t n, off64_t o), (f, b, n, o), fails_on("write", f), -1)
STEP(size_t, fwrite, (const void *b, size_t s, size_t n, FILE *f), (b, s, n, f), fails_on("write", fileno(f)), 0)
STEP(int, fsync, (int f), (f), fails_on("fsync", f), -1)
STEP(int, mkdir, (const char *p, mode_t m), (p, m), fails("mkdir", p), -1)
STEP(int, rename, (const char *a, const char *b), (a, b), fails("rename", b), -1)
STEP(int, unlink, (const char *p), (p), fails("unlink", p), -1)
STEP(int, rmdir, (const char *p), (p), fails("rmdir", p), -1)
