// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The least VBIOS and IP discovery table that the driver accepts. */
#include "chip.h"
#include "atomfirmware.h"
#include "discovery.h"

struct rom {
	u8 *bytes;
	u16 end;
};

/* Appends a table, and stores its offset at `link`. */
static void *add_table(struct rom *rom, void *link, u16 size, u8 format, u8 content)
{
	struct atom_common_table_header *header = (void *)rom->bytes + rom->end;

	*header = (struct atom_common_table_header){ size, format, content };
	memcpy(link, &rom->end, sizeof(rom->end));
	rom->end += ALIGN(size, 16);
	return header;
}

static void add_data(struct rom *rom, struct atom_master_list_of_data_tables_v2_1 *list,
		     const struct model *model)
{
	struct atom_firmware_info_v3_4 *firmware;
	struct atom_gfx_info_v2_4 *gfx;
	struct atom_vram_info_header_v2_5 *vram;
	struct atom_integrated_system_info_v2_2 *system;

	firmware = add_table(rom, &list->firmwareinfo, sizeof(*firmware), 3, 4);
	firmware->bootup_sclk_in10khz = 50000;
	firmware->bootup_mclk_in10khz = 100000;
	firmware->bios_scratch_reg_startaddr = 0x4c;

	gfx = add_table(rom, &list->gfx_info, sizeof(*gfx), 2, 4);
	/* Only the MI210's driver takes the chip's size from here. */
	gfx->max_shader_engines = model->shader_engines;
	gfx->max_sh_per_se = 1;
	gfx->max_cu_per_sh = 2 * model->workgroups_per_array;
	gfx->max_backends_per_se = 1;
	gfx->max_texture_channel_caches = 16;
	gfx->gc_wave_size = 64;
	gfx->gc_max_waves_per_simd = 8;
	gfx->rlc_gpu_timer_refclk = 10000;

	vram = add_table(rom, &list->vram_info, sizeof(*vram), 2, 5);
	vram->vram_module_num = 1;
	vram->vram_module[0].vram_module_size = sizeof(vram->vram_module[0]);
	vram->vram_module[0].memory_type = ATOM_DGPU_VRAM_TYPE_GDDR6;
	vram->vram_module[0].channel_num = model->memory_channels;
	vram->vram_module[0].channel_width = 4; /* 2 to this power, in bits */
	vram->vram_module[0].vender_rev_id = 1;

	system = add_table(rom, &list->integratedsysteminfo, sizeof(*system), 2, 2);
	system->umachannelnumber = model->memory_channels;
	system->memorytype = Ddr5MemType;

	add_table(rom, &list->smc_dpm_info, sizeof(struct atom_smc_dpm_info_v4_9), 4, 9);
	if (model->fill_powerplay)
		add_table(rom, &list->powerplayinfo, model->fill_powerplay(rom->bytes + rom->end), 15, 0);
}

void fill_rom(struct card *card)
{
	struct rom rom = { card->rom, 0x400 };
	struct atom_rom_header_v2_2 *header;
	struct atom_master_command_function_v2_1 *code;
	struct atom_master_data_table_v2_1 *data;
	u8 *asic_init;

	memset(rom.bytes, 0, SZ_64K);
	memcpy(rom.bytes, "\x55\xaa\x7f", 3);
	strcpy(rom.bytes + 0x30, " 761295520"); /* AMD's signature */
	strcpy(rom.bytes + OFFSET_TO_VBIOS_PART_NUMBER, "113-MODEL-001");
	header = add_table(&rom, rom.bytes + OFFSET_TO_ATOM_ROM_HEADER_POINTER, sizeof(*header), 2, 2);
	memcpy(header->atom_bios_string, "ATOM", 4);

	code = add_table(&rom, &header->masterhwfunction_offset, sizeof(*code), 2, 1);
	asic_init = add_table(&rom, &code->listofcmdfunctions.asic_init, 7, 2, 1);
	asic_init[6] = 0x5b; /* the instruction that ends a program */

	data = add_table(&rom, &header->masterdatatable_offset, sizeof(*data), 2, 1);
	add_data(&rom, &data->listOfdatatables, card->model);
}

static u16 checksum(void *start, int size)
{
	u16 sum = 0;

	for (u8 *byte = start; size; size--)
		sum += *byte++;
	return sum;
}

static void list_blocks(struct ip_discovery_header *list, u16 offset, const struct block *block)
{
	struct die_header *die = (void *)(list + 1);
	struct ip *ip = (void *)(die + 1);

	for (; block->id; block++) {
		ip->hw_id = block->id;
		ip->major = block->version[0];
		ip->minor = block->version[1];
		ip->revision = block->version[2];
		ip->num_base_address = ARRAY_SIZE(block->bases);
		for (int i = 0; i < ip->num_base_address; i++)
			ip->base_address[i] = block->bases[i];
		ip = (void *)(ip->base_address + ip->num_base_address);
		die->num_ips++;
	}
	list->signature = DISCOVERY_TABLE_SIGNATURE;
	list->version = 1;
	list->size = (u8 *)ip - (u8 *)list;
	list->num_dies = 1;
	list->die_info[0].die_offset = offset + sizeof(*list);
}

void fill_discovery(struct card *card)
{
	const u16 list_at = 0x100, gc_at = 0x800;
	const u16 summed_from = offsetofend(struct binary_header, binary_checksum);
	void *table = memset(card->discovery, 0, sizeof(card->discovery));
	struct binary_header *binary = table;
	struct ip_discovery_header *list = table + list_at;
	struct gc_info_v1_0 *gc = table + gc_at;

	list_blocks(list, list_at, card->model->blocks);
	*gc = (struct gc_info_v1_0){
		.header = { GC_TABLE_ID, 1, 0, sizeof(*gc) },
		.gc_num_se = card->model->shader_engines,
		.gc_num_wgp0_per_sa = card->model->workgroups_per_array,
		.gc_num_rb_per_se = 4,
		.gc_num_gl2c = 16,
		.gc_num_gprs = 1024,
		.gc_num_max_gs_thds = 32,
		.gc_gs_table_depth = 32,
		.gc_gsprim_buff_depth = 1792,
		.gc_parameter_cache_depth = 1024,
		.gc_double_offchip_lds_buffer = 1,
		.gc_wave_size = 32,
		.gc_max_waves_per_simd = 16,
		.gc_max_scratch_slots_per_cu = 32,
		.gc_lds_size = 64,
		.gc_num_sc_per_se = 2,
		.gc_num_sa_per_se = 2,
		.gc_num_packer_per_sc = 2,
		.gc_num_gl2a = 4,
	};
	binary->table_list[IP_DISCOVERY] = (table_info){ list_at, checksum(list, list->size), list->size };
	binary->table_list[GC] = (table_info){ gc_at, checksum(gc, sizeof(*gc)), sizeof(*gc) };
	binary->binary_signature = BINARY_SIGNATURE;
	binary->version_major = 1;
	binary->binary_size = sizeof(card->discovery);
	binary->binary_checksum = checksum(table + summed_from, binary->binary_size - summed_from);
}
