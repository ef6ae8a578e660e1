// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The worker's first stage. The worker must run inside the aperture, as windows onto the client's
 * memory will replace all else. But Linux cannot load a program at an address that is chosen at run
 * time. So this small program, which has no C library, contains the real worker. It copies that
 * into the aperture and starts it there.
 */
#include <elf.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "engine/aperture.h"
#include "base/arch/start.h"
#include "base/arch/syscall.h"

#define PAGE_BYTES 4096UL
#define STACK_SIZE (256UL << 10)

/* What Linux would put on a new program's stack. It names no vDSO, as the windows replace that. */
struct first_frame {
	long argc;
	const char *argv[2];
	const char *envp[1];
	Elf64_auxv_t auxv[5];
	char name[16];
};

extern const char carried[] __asm__("carried") __attribute__((visibility("hidden")));
__asm__(".pushsection .rodata\n"
	".balign 16\n"
	"carried: .incbin \"" WORKER_PATH "\"\n"
	".popsection\n");

/*
 * The stack that Linux gave us may lie in the aperture, which boot() unmaps, so leave it at once.
 */
static __attribute__((used, aligned(16))) char boot_stack[16384];
__asm__(".text\n .globl _start\n _start: " START_ON_STACK("boot_stack + 16384", "boot"));

/* The compiler may call these two for an initialiser as well. */
void *memcpy(void *to, const void *from, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((volatile char *)to)[i] = ((const char *)from)[i];
	return to;
}

void *memset(void *to, int byte, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((volatile char *)to)[i] = (char)byte;
	return to;
}

static long must(long result)
{
	static const char complaint[] = "svmdev-worker: cannot move into the aperture\n";

	if (result < 0) {
		bare_syscall(SYS_write, STDERR_FILENO, (long)complaint, sizeof(complaint) - 1, 0, 0,
			     0);
		bare_syscall(SYS_exit_group, 1, 0, 0, 0, 0, 0);
	}
	return result;
}

static void map(uint64_t start, uint64_t size, int protection)
{
	must(bare_syscall(SYS_mmap, (long)start, (long)size, protection,
			  MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
}

static void load_segment(const char *file, const Elf64_Phdr *segment, uint64_t base)
{
	uint64_t address = base + segment->p_vaddr, start = address & -PAGE_BYTES;
	uint64_t size = address + segment->p_memsz - start;
	int protection = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
			 (segment->p_flags & PF_X ? PROT_EXEC : 0);

	map(start, size, PROT_READ | PROT_WRITE);
	memcpy((void *)address, file + segment->p_offset, segment->p_filesz);
	must(bare_syscall(SYS_mprotect, (long)start, (long)size, protection, 0, 0, 0));
}

static struct first_frame *build_frame(const Elf64_Ehdr *header, const struct worker_setup *setup)
{
	uint64_t top = setup->aperture_start + APERTURE_STACK_TOP;
	struct first_frame *frame = (struct first_frame *)(top - PAGE_BYTES);

	map(top - STACK_SIZE, STACK_SIZE, PROT_READ | PROT_WRITE);
	*frame = (struct first_frame){
		.argc = 1,
		.argv = { frame->name },
		.auxv = { { AT_PHDR, { setup->aperture_start + header->e_phoff } },
			  { AT_PHNUM, { header->e_phnum } },
			  { AT_PHENT, { header->e_phentsize } },
			  { AT_PAGESZ, { PAGE_BYTES } } },
		.name = "svmdev-worker",
	};
	return frame;
}

static __attribute__((used)) void boot(void)
{
	const Elf64_Ehdr *header = (const void *)carried;
	const Elf64_Phdr *segments = (const void *)(carried + header->e_phoff);
	struct worker_setup setup = {};

	must(bare_syscall(SYS_prctl, PR_SET_DUMPABLE, 0, 0, 0, 0, 0));
	/* If it was run from a memfd, it does not have its name yet. */
	must(bare_syscall(SYS_prctl, PR_SET_NAME, (long)"svmdev-worker", 0, 0, 0, 0));
	/* Only peek, as the real worker reads the set-up too. */
	must(bare_syscall(SYS_recvfrom, STDIN_FILENO, (long)&setup, sizeof(setup), MSG_PEEK, 0, 0));
	must(bare_syscall(SYS_munmap, (long)setup.aperture_start, (long)setup.aperture_size, 0, 0,
			  0, 0));
	map(setup.aperture_start, APERTURE_ARENA + APERTURE_ARENA_SIZE, PROT_NONE);
	for (int i = 0; i < header->e_phnum; i++) {
		if (segments[i].p_type == PT_LOAD)
			load_segment((const char *)header, &segments[i], setup.aperture_start);
	}
	jump_on_stack(setup.aperture_start + header->e_entry, build_frame(header, &setup));
}
