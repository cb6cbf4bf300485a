// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The slots, and the files in /sys/kernel/debug/chip/SLOT by which scenes steer and watch them. */
#include "chip.h"
#include <linux/debugfs.h>

struct card cards[SLOTS];
static const struct model *const models[] = {
	&mi210, &radeon680m, &rx6900xt, &rx7900xtx,
#if HAS_RDNA4
	&rx9070xt,
#endif
};

/* Linux 6.12 leaves KFD locked for good once a card has been removed. Later scenes need it. */
static void unlock_kfd(void)
{
	int *kfd_locked = address_of("kfd_locked");

	for (int slot = 0; slot < SLOTS; slot++)
		if (cards[slot].model)
			return;
	if (kfd_locked)
		*kfd_locked = 0;
}

/* A model's name puts a new card into the slot, and "none" empties it. */
static ssize_t write_model(struct file *file, const char __user *from, size_t size, loff_t *at)
{
	struct card *card = file->private_data;
	char name[32] = "";

	if (size >= sizeof(name) || copy_from_user(name, from, size))
		return -EINVAL;
	card->model = NULL;
	if (sysfs_streq(name, "none")) {
		unlock_kfd();
		return size;
	}
	for (int i = 0; i < ARRAY_SIZE(models); i++)
		if (sysfs_streq(name, models[i]->name))
			card->model = models[i];
	if (!card->model)
		return -EINVAL;
	card->controls = (struct controls){ .celsius = 41 };
	card->counts = (struct counts){};
	memset(card->registers, 0, SZ_1M);
	fill_rom(card);
	fill_discovery(card);
	bus_insert(card);
	return size;
}
static const struct file_operations model_fops = { .open = simple_open, .write = write_model };

static int write_load(void *data, u64 load)
{
	struct card *card = data;

	if (card->model && card->model->before_load_changes)
		card->model->before_load_changes(card);
	card->controls.load = load;
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(load_fops, NULL, write_load, "%llu\n");

static int write_page_fault(void *card, u64 pasid)
{
	raise_page_fault(card, pasid);
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(page_fault_fops, NULL, write_page_fault, "%llu\n");

static int firmware_show(struct seq_file *out, void *unused)
{
	struct card *card = out->private;
	struct counts *counts = &card->counts;

	if (!card->model)
		return -ENODEV;
	seq_printf(out, "{\"messages\":%u,\"messages_asleep\":%u,\"sleeps\":%u,\"wakes\":%u,",
		   counts->messages, counts->messages_asleep, counts->sleeps, counts->wakes);
	seq_printf(out, "\"resets\":%u,\"in_baco\":%u,", counts->resets, card->settings.is_asleep);
	card->model->show(card, out);
	seq_puts(out, "}\n");
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(firmware);

static void create_files(struct card *card, struct dentry *parent)
{
	char name[] = { '0' + card->slot, 0 };
	struct dentry *folder = debugfs_create_dir(name, parent);

	debugfs_create_file("model", 0200, folder, card, &model_fops);
	debugfs_create_file("load", 0200, folder, card, &load_fops);
	debugfs_create_file("page_fault", 0200, folder, card, &page_fault_fops);
	debugfs_create_file("firmware", 0444, folder, card, &firmware_fops);
#define CONTROL(field) debugfs_create_u32(#field, 0644, folder, &card->controls.field)
	CONTROL(celsius);
	CONTROL(throttled);
	CONTROL(job_ms);
	CONTROL(wake_ms);
	CONTROL(overdrive);
	CONTROL(pulled_out);
	CONTROL(chatty);
	CONTROL(refuse);
	CONTROL(refusals);
	CONTROL(refuse_after);
}

static int __init chip_init(void)
{
	struct dentry *folder = debugfs_create_dir("chip", NULL);

	for (int slot = 0; slot < SLOTS; slot++) {
		struct card *card = &cards[slot];

		card->slot = slot;
		card->vram = (__force u8 *)ioremap_wc(WINDOW(slot), VISIBLE_VRAM);
		card->registers = (__force u32 *)ioremap(WINDOW(slot) + REGISTERS_AT, SZ_1M);
		card->rom = (__force u8 *)ioremap(WINDOW(slot) + ROM_AT, SZ_64K);
		if (!card->vram || !card->registers || !card->rom)
			return -ENOMEM;
		engines_init(card);
		create_files(card, folder);
	}
	return divert_all() ?: bus_create();
}
module_init(chip_init);

MODULE_DESCRIPTION("Modelled Radeons for the stock amdgpu driver");
MODULE_LICENSE("Dual MIT/GPL");
