/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Modelled Radeons for the stock amdgpu driver. Load this module only in the tests' guest. */
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/version.h>
#include "amdgpu.h"
#include "soc15_hw_ip.h"

#define SLOTS 2
#define HAS_RDNA4 (LINUX_VERSION_CODE >= KERNEL_VERSION(6, 12, 0))

/* A slot's BARs and ROM lie in RAM that the kernel was told to leave alone, by `memmap=`. */
#define WINDOW(slot) (0x20000000u + (slot) * 0x20000000u)
#define WINDOW_SIZE 0x10400000u
#define VISIBLE_VRAM SZ_256M
#define DOORBELLS_AT 0x10000000u
#define REGISTERS_AT 0x10200000u
#define ROM_AT 0x10300000u

/* Where the GPU's own address space has the video memory. */
#define VRAM_BASE 0x8000000000ull

/* Where the parts' registers begin. */
#define MMHUB_BASE 0x1a000
#define MP_BASE 0x16000
#define NBIF_BASE 0xd20
#define THM_BASE 0x16600
#define GC_BASES { 0x1260, 0xa000, 0x1c000, 0x2402c00 }
#define MP_BASES { MP_BASE, 0xdc0000, 0xe00000, 0xe40000, 0x243fc00 }
#define NBIF_BASES { 0, 0x14, NBIF_BASE, 0x10400, 0x241b000, 0x4040000 }

/* What every card shows. */
#define HOT_SPOT_RISE 8
#define MEMORY_RISE 4
#define AUTOMATIC_FAN 25 /* percent */
#define SERIAL_HIGH 0x5eed0000
#define SERIAL_LOW 0xc0de0000

#define ANSWER_OK 0x01
#define ANSWER_FAILED 0xff
#define ANY_MESSAGE 0xffff
#define MAX_CLOCKS 16

/* What a scene sets. guest/card.py describes each field. */
struct controls {
	u32 load, celsius, throttled, job_ms, wake_ms, overdrive, pulled_out, chatty;
	u32 refuse, refusals, refuse_after;
};

/* What the power firmware (SMU) has been told. It forgets this when it loses power. */
struct settings {
	u64 features;
	u32 table_address; /* its low half */
	u32 watts, low[MAX_CLOCKS], high[MAX_CLOCKS];
	u64 energy, counted_at; /* only where there is an energy counter */
	bool is_armed, is_asleep, is_waking;
	u8 overdrive[512] __aligned(8); /* in the model's own format */
};

struct counts {
	u32 messages, messages_asleep, sleeps, wakes, resets;
};

struct engine {
	struct delayed_work work;
	struct card *card;
	struct amdgpu_ring *ring;
	u32 sequence;
};

struct card {
	int slot;
	const struct model *model; /* NULL in an empty slot */
	struct pci_dev *pdev;
	u32 *registers;
	u8 *vram, *rom;
	u8 discovery[SZ_4K];
	struct controls controls;
	struct settings settings;
	struct counts counts;
	struct engine engines[AMDGPU_MAX_RINGS];
};

/* An entry of the IP discovery table, by which the driver chooses its code for each part. */
struct block {
	u16 id;
	u8 version[3];
	u32 bases[6];
};

/* A clock with two levels can run at any rate between them. */
struct levels {
	u32 count;
	u16 mhz[6];
};

/* The registers that generations have in different places. */
struct register_map {
	u32 gb_addr_config, grbm_cntl, rlc_safe_mode, cp_hqd_active;
	u32 rlc_bootload_status, fb_location_base;
};

/* The headers' names begin with `mm` up to RDNA 2, and then with `reg`. */
#define GC_REGISTER(prefix, name) ((prefix##name##_BASE_IDX ? 0xa000 : 0x1260) + prefix##name)
#define GC_REGISTERS(prefix)                                   \
	.gb_addr_config = GC_REGISTER(prefix, GB_ADDR_CONFIG), \
	.grbm_cntl = GC_REGISTER(prefix, GRBM_CNTL),           \
	.rlc_safe_mode = GC_REGISTER(prefix, RLC_SAFE_MODE),   \
	.cp_hqd_active = GC_REGISTER(prefix, CP_HQD_ACTIVE)
#define RDNA2_REGISTERS                                          \
	{ GC_REGISTERS(mm), .rlc_bootload_status = 0xa000 + 0x4e8d, \
	  .fb_location_base = GC_REGISTER(mm, GCMC_VM_FB_LOCATION_BASE) }

struct model {
	const char *name;
	u16 device, subsystem;
	u8 revision;
	u32 vram_mib, memory_channels;
	u32 shader_engines, workgroups_per_array;
	const struct block *blocks; /* ends with an id of 0 */
	struct register_map map;
	/* Writes the VBIOS's PowerPlay table and returns its size. Not every model has one. */
	u16 (*fill_powerplay)(void *table);
	/* Gives registers and settings the values that they have when power comes. */
	void (*power_on)(struct card *card);
	/* Optional: updates the model's own registers. */
	void (*after_write)(struct card *card);
	/* Optional: accounts for the time under the old load. */
	void (*before_load_changes)(struct card *card);
	/* The firmware's answer to a message. Its result replaces `argument`. */
	u32 (*answer)(struct card *card, u32 message, u32 *argument);
	/* Prints the firmware's settings as members of a JSON object. */
	void (*show)(struct card *card, struct seq_file *out);
};

extern struct card cards[SLOTS];
extern const struct model mi210, radeon680m, rx6900xt, rx7900xtx, rx9070xt;

/* bus.c */
int bus_create(void);
void bus_insert(struct card *card);
void bus_interrupt(struct card *card);
struct card *card_of(struct amdgpu_device *adev);

/* divert.c */
struct diversion {
	const char *name;
	void *to;   /* NULL to leave the function alone */
	void *real; /* where to store the function's own address, if anywhere */
	bool is_optional; /* Only some kernels have it. */
	unsigned long address;
};
void *address_of(const char *name);
int divert_all(void);

/* engines.c */
extern struct diversion engine_diversions[];
void engines_init(struct card *card);
void end_all_jobs(struct card *card);
void raise_page_fault(struct card *card, u32 pasid);

/* firmware.c */
void power_on(struct card *card);
void reset_chip(struct card *card);
void set_power_state(struct card *card, bool is_d3);
u32 send_message(struct card *card, u32 message, u32 *argument);
void *shared_table(struct card *card);
void free_clocks(struct card *card, const struct levels *clocks, int count);
u32 rate(struct card *card, int clock);
u32 watts_drawn(struct card *card, u32 idle_watts);

/* rom.c */
void fill_rom(struct card *card);
void fill_discovery(struct card *card);

/* registers.c */
void preset_registers(struct card *card);
void react_to_write(struct amdgpu_device *adev, u32 reg, u32 value);
u32 indirect_register(u32 address);
