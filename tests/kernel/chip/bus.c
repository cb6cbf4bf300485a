// SPDX-License-Identifier: GPL-2.0 OR MIT
/* PCI domain 1. Each slot has a root port, the card's own two-port switch, and the GPU. */
#include "chip.h"
#include <asm/apic.h>

enum level { ROOT, UPSTREAM, DOWNSTREAM, GPU, LEVELS };
#define BUSES_PER_SLOT 3

/* Where the capabilities lie in configuration space. */
#define PM 0x50
#define EXP 0x64
#define MSI 0xa0

static struct function {
	u8 value[PCI_CFG_SPACE_EXP_SIZE], writable[PCI_CFG_SPACE_EXP_SIZE];
} functions[SLOTS][LEVELS];

static void set(struct function *f, int at, int size, u32 value, u32 writable)
{
	memcpy(f->value + at, &value, size);
	memcpy(f->writable + at, &writable, size);
}

/* Any function on a link of 16 lanes at 16 GT/s. */
static void describe(struct function *f, u16 vendor, u16 device, u8 type)
{
	u32 link = 16 << PCI_EXP_LNKSTA_NLW_SHIFT | PCI_EXP_LNKSTA_CLS_16_0GB;
	u32 atomics = PCI_EXP_DEVCAP2_ATOMIC_ROUTE | PCI_EXP_DEVCAP2_ATOMIC_COMP32 |
		      PCI_EXP_DEVCAP2_ATOMIC_COMP64;

	memset(f, 0, sizeof(*f));
	set(f, PCI_VENDOR_ID, 4, device << 16 | vendor, 0);
	set(f, PCI_COMMAND, 4, PCI_STATUS_CAP_LIST << 16 | PCI_COMMAND_MEMORY, 0x7ff);
	set(f, PCI_CAPABILITY_LIST, 1, PM, 0);
	set(f, PM, 4, 3 << 16 | EXP << 8 | PCI_CAP_ID_PM, 0);
	set(f, PM + PCI_PM_CTRL, 2, PCI_PM_CTRL_NO_SOFT_RESET, PCI_PM_CTRL_STATE_MASK);
	set(f, EXP, 4, (type << 4 | 2) << 16 | PCI_CAP_ID_EXP, 0);
	set(f, EXP + PCI_EXP_DEVCTL, 2, 0, 0xffff);
	set(f, EXP + PCI_EXP_LNKCAP, 4, link, 0);
	set(f, EXP + PCI_EXP_LNKCTL, 2, 0, 0xffff & ~PCI_EXP_LNKCTL_RL);
	set(f, EXP + PCI_EXP_LNKSTA, 2, PCI_EXP_LNKSTA_DLLLA | link, 0);
	set(f, EXP + PCI_EXP_DEVCAP2, 4, atomics, 0);
	set(f, EXP + PCI_EXP_DEVCTL2, 2, 0, 0xffff);
	set(f, EXP + PCI_EXP_LNKCAP2, 4, GENMASK(4, 1), 0);
	set(f, EXP + PCI_EXP_LNKCTL2, 2, PCI_EXP_LNKCTL2_TLS_16_0GT, 0xffff);
	set(f, PCI_CFG_SPACE_SIZE, 4, 1 << 16 | PCI_EXT_CAP_ID_VNDR, 0);
}

static void describe_bridge(int slot, enum level level, u16 vendor, u16 device, u8 type)
{
	struct function *f = &functions[slot][level];
	u32 below = BUSES_PER_SLOT * slot + level + 1, last = BUSES_PER_SLOT * (slot + 1);
	u32 start = WINDOW(slot), end = start + WINDOW_SIZE - 1;

	describe(f, vendor, device, type);
	set(f, PCI_CLASS_REVISION, 4, PCI_CLASS_BRIDGE_PCI << 16, 0);
	set(f, PCI_HEADER_TYPE, 1, PCI_HEADER_TYPE_BRIDGE, 0);
	set(f, PCI_PRIMARY_BUS, 4, last << 16 | below << 8 | (level == ROOT ? 0 : below - 1), 0);
	set(f, PCI_MEMORY_BASE, 4, (end & 0xfff00000) | start >> 16, 0);
	/* A base above its limit closes a window. */
	set(f, PCI_IO_BASE, 2, 0x00f0, 0);
	set(f, PCI_PREF_MEMORY_BASE, 4, 0xfff0, 0);
}

void bus_insert(struct card *card)
{
	const struct model *model = card->model;
	struct function *f = &functions[card->slot][GPU];
	u32 start = WINDOW(card->slot);

	describe(f, PCI_VENDOR_ID_ATI, model->device, PCI_EXP_TYPE_LEG_END);
	set(f, PCI_CLASS_REVISION, 4, PCI_CLASS_DISPLAY_VGA << 16 | model->revision, 0);
	set(f, PCI_SUBSYSTEM_VENDOR_ID, 4, model->subsystem << 16 | PCI_VENDOR_ID_ATI, 0);
	set(f, PCI_BASE_ADDRESS_0, 4, start | PCI_BASE_ADDRESS_MEM_TYPE_64, -VISIBLE_VRAM);
	set(f, PCI_BASE_ADDRESS_1, 4, 0, ~0);
	set(f, PCI_BASE_ADDRESS_2, 4, (start + DOORBELLS_AT) | PCI_BASE_ADDRESS_MEM_TYPE_64, -SZ_2M);
	set(f, PCI_BASE_ADDRESS_3, 4, 0, ~0);
	set(f, PCI_BASE_ADDRESS_5, 4, start + REGISTERS_AT, -SZ_1M);
	set(f, EXP + PCI_CAP_LIST_NEXT, 1, MSI, 0);
	set(f, MSI, 2, PCI_CAP_ID_MSI, 0);
	set(f, MSI + PCI_MSI_FLAGS, 2, 0, PCI_MSI_FLAGS_ENABLE);
	set(f, MSI + PCI_MSI_ADDRESS_LO, 4, 0, ~0);
	set(f, MSI + PCI_MSI_DATA_32, 2, 0, 0xffff);
}

/* The guest has one CPU, so a message-signalled interrupt is that CPU's vector. */
void bus_interrupt(struct card *card)
{
	u8 *config = functions[card->slot][GPU].value;

	if (config[MSI + PCI_MSI_FLAGS] & PCI_MSI_FLAGS_ENABLE)
		apic->send_IPI_self(config[MSI + PCI_MSI_DATA_32]);
}

/* The card whose GPU is on this bus, if any. */
static struct card *card_on(struct pci_bus *bus)
{
	if (pci_domain_nr(bus) != 1 || pci_is_root_bus(bus) || bus->number % BUSES_PER_SLOT)
		return NULL;
	return &cards[bus->number / BUSES_PER_SLOT - 1];
}

struct card *card_of(struct amdgpu_device *adev)
{
	return card_on(adev->pdev->bus);
}

static struct function *find(struct pci_bus *bus, unsigned int devfn)
{
	unsigned int slot;

	if (pci_is_root_bus(bus)) {
		slot = PCI_SLOT(devfn) - 1;
		return slot < SLOTS && !PCI_FUNC(devfn) ? &functions[slot][ROOT] : NULL;
	}
	slot = (bus->number - 1) / BUSES_PER_SLOT;
	if (devfn || cards[slot].controls.pulled_out || (card_on(bus) && !cards[slot].model))
		return NULL;
	return &functions[slot][(bus->number - 1) % BUSES_PER_SLOT + 1];
}

static int config_read(struct pci_bus *bus, unsigned int devfn, int at, int size, u32 *value)
{
	struct function *f = find(bus, devfn);

	*value = f ? 0 : ~0;
	if (f)
		memcpy(value, f->value + at, size);
	return 0;
}

static int config_write(struct pci_bus *bus, unsigned int devfn, int at, int size, u32 value)
{
	struct function *f = find(bus, devfn);

	if (!f)
		return 0;
	if (card_on(bus) && at == PM + PCI_PM_CTRL)
		set_power_state(card_on(bus), value & PCI_PM_CTRL_STATE_MASK);
	for (; size; size--, at++, value >>= 8)
		f->value[at] = (f->value[at] & ~f->writable[at]) | (value & f->writable[at]);
	return 0;
}

/* Runs before each probe by the driver. */
static int on_bus_event(struct notifier_block *block, unsigned long event, void *device)
{
	struct pci_dev *pdev = to_pci_dev(device);
	struct card *card = card_on(pdev->bus);
	u32 *feature_mask;

	if (event != BUS_NOTIFY_BIND_DRIVER || !card)
		return NOTIFY_DONE;
	/* This is amdgpu.ppfeaturemask, which would otherwise need a boot for each value. */
	feature_mask = address_of("amdgpu_pp_feature_mask");
	*feature_mask &= ~PP_OVERDRIVE_MASK;
	if (card->controls.overdrive)
		*feature_mask |= PP_OVERDRIVE_MASK;
	/* This is amdgpu.lockup_timeout. Linux 7 would take a job of 2 s for a hang. */
	strcpy(address_of("amdgpu_lockup_timeout"), "60000");
	end_all_jobs(card);
	card->pdev = pdev;
	pdev->rom = WINDOW(card->slot) + ROM_AT;
	pdev->romlen = SZ_64K;
	power_on(card);
	return NOTIFY_OK;
}

int bus_create(void)
{
	static struct pci_ops ops = { .read = config_read, .write = config_write };
	static struct pci_sysdata domain = { .domain = 1, .node = NUMA_NO_NODE };
	static struct resource buses = { .end = BUSES_PER_SLOT * SLOTS, .flags = IORESOURCE_BUS };
	static struct resource memory = {
		.name = "chip",
		.start = WINDOW(0),
		.end = WINDOW(SLOTS - 1) + WINDOW_SIZE - 1,
		.flags = IORESOURCE_MEM,
	};
	static struct notifier_block notifier = { .notifier_call = on_bus_event };
	LIST_HEAD(resources);
	struct pci_bus *bus;

	for (int slot = 0; slot < SLOTS; slot++) {
		describe_bridge(slot, ROOT, PCI_VENDOR_ID_AMD, 0x1483, PCI_EXP_TYPE_ROOT_PORT);
		describe_bridge(slot, UPSTREAM, PCI_VENDOR_ID_ATI, 0x1478, PCI_EXP_TYPE_UPSTREAM);
		describe_bridge(slot, DOWNSTREAM, PCI_VENDOR_ID_ATI, 0x1479, PCI_EXP_TYPE_DOWNSTREAM);
	}
	insert_resource(&iomem_resource, &memory);
	pci_add_resource(&resources, &buses);
	pci_add_resource(&resources, &memory);
	bus_register_notifier(&pci_bus_type, &notifier);
	bus = pci_scan_root_bus(NULL, 0, &ops, &domain, &resources);
	if (!bus)
		return -ENODEV;
	pci_bus_claim_resources(bus);
	pci_bus_add_devices(bus);
	return 0;
}
