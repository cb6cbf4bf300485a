// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A Radeon 680M, the GPU of Ryzen 6000. guest/models.py repeats the figures that scenes expect. */
#include "chip.h"
#include "gc/gc_10_3_0_offset.h"
#include "smu13_driver_if_yellow_carp.h"
#include "smu_v13_0_1_ppsmc.h"

#define GFX 0

static const struct block blocks[] = {
	{ GC_HWID, { 10, 3, 3 }, GC_BASES },
	{ SDMA0_HWID, { 5, 2, 3 }, GC_BASES },
	{ MP0_HWID, { 13, 0, 1 }, MP_BASES },
	{ MP1_HWID, { 13, 0, 1 }, MP_BASES },
	{ NBIF_HWID, { 7, 5, 0 }, NBIF_BASES },
	{ MMHUB_HWID, { 2, 4, 0 }, { MMHUB_BASE, MMHUB_BASE } },
	{ ATHUB_HWID, { 2, 4, 0 }, { 0xc00 } },
	{ OSSSYS_HWID, { 5, 2, 1 }, { 0x10a0 } },
	{ HDP_HWID, { 5, 2, 0 }, { 0xf20 } },
	{ THM_HWID, { 13, 0, 1 }, { THM_BASE } },
	{ SMUIO_HWID, { 13, 0, 1 }, { 0x16800, 0x16a00 } },
	{ DF_HWID, { 4, 0, 0 }, { 0x7000 } },
	{ UMC_HWID, { 8, 8, 0 }, { 0x14000 } },
	{ VCN_HWID, { 3, 1, 1 }, { 0x7800, 0x7e00 } },
	{},
};

static const DpmClocks_t clocks = {
	.MinGfxClk = 200,
	.MaxGfxClk = 2200,
	.NumSocClkLevelsEnabled = 2,
	.SocClocks = { 400, 1200 },
	.VcnClkLevelsEnabled = 2,
	.VClocks = { 400, 1200 },
	.DClocks = { 400, 1000 },
	.NumDfPstatesEnabled = 2,
	.DfPstateTable = { { .FClk = 1600, .MemClk = 2400 }, { .FClk = 500, .MemClk = 1000 } },
};

static void start(struct card *card)
{
	/* Its video memory is system memory, which the driver finds here. */
	card->registers[GC_REGISTER(mm, GCMC_VM_FB_OFFSET)] = WINDOW(card->slot) >> 24;
	card->settings.low[GFX] = clocks.MinGfxClk;
	card->settings.high[GFX] = clocks.MaxGfxClk;
}

static void measure(struct card *card, SmuMetrics_t *metrics)
{
	struct controls *controls = &card->controls;

	/* Load and temperatures are in hundredths, and power in milliwatts. */
	*metrics = (SmuMetrics_t){
		.GfxclkFrequency = rate(card, GFX),
		.MemclkFrequency = 2400,
		.VclkFrequency = 400,
		.GfxActivity = controls->load * 100,
		.GfxTemperature = controls->celsius * 100,
		.SocTemperature = controls->celsius * 100,
		.CurrentSocketPower = 5000 + 200 * controls->load,
	};
}

static u32 answer(struct card *card, u32 message, u32 *argument)
{
	switch (message) {
	case PPSMC_MSG_GetSmuVersion:
		*argument = 0x04453c00;
		break;
	case PPSMC_MSG_GetDriverIfVersion:
		*argument = 4;
		break;
	case PPSMC_MSG_GetEnabledSmuFeatures:
		*argument = ~0;
		break;
	case PPSMC_MSG_SetDriverDramAddrLow:
		card->settings.table_address = *argument;
		break;
	case PPSMC_MSG_GetGfxclkFrequency:
		*argument = rate(card, GFX);
		break;
	case PPSMC_MSG_GetFclkFrequency:
		*argument = 1600;
		break;
	case PPSMC_MSG_SetHardMinGfxClk:
		card->settings.low[GFX] = *argument;
		break;
	case PPSMC_MSG_SetSoftMaxGfxClk:
		card->settings.high[GFX] = *argument;
		break;
	case PPSMC_MSG_TransferTableSmu2Dram:
		if (*argument == TABLE_SMU_METRICS)
			measure(card, shared_table(card));
		if (*argument == TABLE_DPMCLOCKS)
			memcpy(shared_table(card), &clocks, sizeof(clocks));
		break;
	}
	return ANSWER_OK;
}

static void show(struct card *card, struct seq_file *out)
{
	seq_printf(out, "\"gfx\":[%u,%u]", card->settings.low[GFX], card->settings.high[GFX]);
}

const struct model radeon680m = {
	.name = "radeon680m",
	.device = 0x1681,
	.subsystem = 0x0124,
	.revision = 0xc8,
	.vram_mib = 256,
	.memory_channels = 2,
	.shader_engines = 1,
	.workgroups_per_array = 3,
	.blocks = blocks,
	.map = RDNA2_REGISTERS,
	.power_on = start,
	.answer = answer,
	.show = show,
};
