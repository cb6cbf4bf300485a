/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Modelled Radeons for the stock amdgpu driver. Load this module only in the tests' guest. */
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/version.h>
#include "amdgpu.h"
#include "soc15_hw_ip.h"

#define SLOTS 2

/* A slot's BARs and ROM lie in RAM that the kernel was told to leave alone, by `memmap=`. */
#define WINDOW(slot) (0x60000000u + (slot) * 0x20000000u)
#define WINDOW_SIZE 0x10400000u
#define VISIBLE_VRAM SZ_256M
#define DOORBELLS_AT 0x10000000u
#define REGISTERS_AT 0x10200000u
#define ROM_AT 0x10300000u

/* Where the GPU's own address space has the video memory. */
#define VRAM_BASE 0x8000000000ull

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
	u16 mhz[4];
};

struct model {
	const char *name;
	u16 device, subsystem;
	u8 revision;
	bool is_apu;
	u32 vram_mib, memory_channels;
	u32 shader_engines, workgroups_per_array;
	const struct block *blocks; /* ends with an id of 0 */
	/* Writes the VBIOS's PowerPlay table and returns its size. An APU has none. */
	u16 (*fill_powerplay)(void *table);
	/* Gives registers and settings the values that they have when power comes. */
	void (*power_on)(struct card *card);
	void (*after_write)(struct card *card, u32 reg, u32 value);
	u32 (*read_indirect)(u32 address);
	/* The firmware's answer to a message. Its result replaces `argument`. */
	u32 (*answer)(struct card *card, u32 message, u32 *argument);
	/* Prints the firmware's settings as members of a JSON object. */
	void (*show)(struct card *card, struct seq_file *out);
};

extern struct card cards[SLOTS];
extern const struct model rx6900xt, radeon680m;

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
	unsigned long address;
};
void *address_of(const char *name);
int divert_all(void);

/* engines.c */
extern struct diversion engine_diversions[];
void engines_init(struct card *card);
void raise_page_fault(struct card *card, u32 pasid);

/* firmware.c */
void power_on(struct card *card);
void set_power_state(struct card *card, bool is_d3);
u32 send_message(struct card *card, u32 message, u32 *argument);
void *shared_table(struct card *card);
void free_clocks(struct card *card, const struct levels *clocks, int count);
u32 rate(struct card *card, int clock);
u32 watts_drawn(struct card *card, u32 idle_watts);

/* rom.c */
void fill_rom(struct card *card);
void fill_discovery(struct card *card);

/* rdna2.c */
#define GC_BASES { 0x1260, 0xa000, 0x1c000, 0x2402c00 }
#define MP_BASES { 0x16000, 0xdc0000, 0xe00000, 0xe40000, 0x243fc00 }
#define NBIF_BASES { 0, 0x14, 0xd20, 0x10400, 0x241b000, 0x4040000 }
void rdna2_power_on(struct card *card);
void rdna2_after_write(struct card *card, u32 reg, u32 value);
u32 rdna2_read_indirect(u32 address);
