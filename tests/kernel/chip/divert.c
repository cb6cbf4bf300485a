// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The registers are plain RAM, which cannot react. So ftrace diverts the few functions of the
 * driver that need a reaction: those here, and those in engines.c.
 */
#include "chip.h"
#include <linux/ftrace.h>
#include <linux/kprobes.h>

static typeof(amdgpu_device_wreg) *real_write_register;
static typeof(amdgpu_device_vram_access) *real_access_vram;

static void write_register(struct amdgpu_device *adev, u32 reg, u32 value, u32 flags)
{
	real_write_register(adev, reg, value, flags);
	if (!adev->no_hw_access)
		react_to_write(adev, reg, value);
}

static typeof(amdgpu_device_indirect_rreg) read_indirect;
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 4, 0)
static u32 read_indirect(struct amdgpu_device *adev, u32 index, u32 data, u32 address)
#else
static u32 read_indirect(struct amdgpu_device *adev, u32 address)
#endif
{
	return indirect_register(address);
}

/* Beyond the BAR, video memory holds only the discovery table, near its end. */
static void access_vram(struct amdgpu_device *adev, loff_t at, void *buffer, size_t size, bool write)
{
	struct card *card = card_of(adev);
	bool is_discovery = at == ((u64)card->model->vram_mib << 20) - SZ_64K;

	if (write || (at < VISIBLE_VRAM && !is_discovery)) {
		real_access_vram(adev, at, buffer, size, write);
		return;
	}
	memset(buffer, 0, size);
	if (is_discovery)
		memcpy(buffer, card->discovery, min(size, sizeof(card->discovery)));
}

static struct diversion register_diversions[] = {
	{ "amdgpu_device_wreg", write_register, &real_write_register },
	{ "amdgpu_device_indirect_rreg", read_indirect },
	{ "amdgpu_device_vram_access", access_vram, &real_access_vram },
	{},
};
static struct diversion *const lists[] = { register_diversions, engine_diversions };

static void notrace divert(unsigned long ip, unsigned long caller, struct ftrace_ops *ops,
			   struct ftrace_regs *regs)
{
	if (within_module(caller, THIS_MODULE))
		return;
	for (int i = 0; i < ARRAY_SIZE(lists); i++)
		for (struct diversion *d = lists[i]; d->name; d++)
			/* A function may begin with a four-byte landing pad. */
			if (ip == d->address || ip == d->address + 4)
				ftrace_get_regs(regs)->ip = (unsigned long)d->to;
}

static unsigned long (*look_up)(const char *name);

void *address_of(const char *name)
{
	return (void *)look_up(name);
}

int divert_all(void)
{
	static struct ftrace_ops ops = {
		.func = divert,
		.flags = FTRACE_OPS_FL_SAVE_REGS | FTRACE_OPS_FL_IPMODIFY,
	};
	/* The kernel does not export this function, but tells a probe its address. */
	struct kprobe probe = { .symbol_name = "kallsyms_lookup_name", .flags = KPROBE_FLAG_DISABLED };
	int error = register_kprobe(&probe);

	if (error)
		return error;
	look_up = (void *)probe.addr;
	unregister_kprobe(&probe);

	for (int i = 0; i < ARRAY_SIZE(lists); i++) {
		for (struct diversion *d = lists[i]; d->name; d++) {
			d->address = look_up(d->name);
			if (!d->address && d->is_optional)
				continue;
			if (!d->address || (d->to && ftrace_set_filter_ip(&ops, d->address, 0, 0)))
				panic("chip: this kernel has no %s to divert", d->name);
			if (d->real)
				*(unsigned long *)d->real = d->address;
		}
	}
	return register_ftrace_function(&ops);
}
