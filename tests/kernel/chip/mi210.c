// SPDX-License-Identifier: GPL-2.0 OR MIT
/* An Instinct MI210 (Aldebaran). guest/models.py repeats the figures that scenes expect. */
#include "chip.h"
#include "aldebaran_ppsmc.h"
#include "atomfirmware.h"
#include "gc/gc_9_0_offset.h"
#include "mmhub/mmhub_1_7_offset.h"
#include "smu13_driver_if_aldebaran.h"
#include "smu_v13_0_pptable.h"

#define IDLE_WATTS 42
#define DEFAULT_WATTS 300

/* The driver knows this chip's parts without being told. */
static const struct block blocks[] = { {} };

static const struct levels clocks[PPCLK_COUNT] = {
	[PPCLK_GFXCLK] = { 2, { 500, 1700 } },
	[PPCLK_VCLK ... PPCLK_DCLK] = { 2, { 600, 1000 } },
	[PPCLK_SOCCLK] = { 2, { 666, 1333 } },
	[PPCLK_UCLK] = { 4, { 400, 700, 1200, 1600 } },
	[PPCLK_FCLK ... PPCLK_LCLK] = { 2, { 400, 1600 } },
};

static u16 fill_powerplay(void *table)
{
	struct smu_13_0_powerplay_table *board = table;
	PPTable_t *smc = &board->smc_pptable;

	board->software_shutdown_temp = 110;
	smc->PptLimit = DEFAULT_WATTS;
	smc->ThotspotLimit = 100;
	smc->TmemLimit = 94;
	smc->GfxclkFmin = clocks[PPCLK_GFXCLK].mhz[0];
	smc->GfxclkFmax = clocks[PPCLK_GFXCLK].mhz[1];
	return sizeof(*board);
}

static void start(struct card *card)
{
	free_clocks(card, clocks, PPCLK_COUNT);
	card->settings.watts = DEFAULT_WATTS;
}

/* Adds the energy since the last call, in the counter's unit of 2^-16 J. */
static void count_energy(struct card *card)
{
	struct settings *settings = &card->settings;
	u64 now = ktime_to_us(ktime_get());

	if (settings->counted_at)
		settings->energy += (watts_drawn(card, IDLE_WATTS) * (now - settings->counted_at) << 16) /
				    USEC_PER_SEC;
	settings->counted_at = now;
}

static void measure(struct card *card, SmuMetrics_t *metrics)
{
	struct controls *controls = &card->controls;
	u64 time = ktime_get_ns() / 10;

	*metrics = (SmuMetrics_t){
		.AverageGfxActivity = controls->load,
		.AverageUclkActivity = controls->load / 2,
		.AverageSocketPower = watts_drawn(card, IDLE_WATTS),
		.AverageGfxclkFrequency = rate(card, PPCLK_GFXCLK),
		.AverageUclkFrequency = rate(card, PPCLK_UCLK),
		.TemperatureEdge = controls->celsius,
		.TemperatureHotspot = controls->celsius + HOT_SPOT_RISE,
		.TemperatureHBM = controls->celsius + MEMORY_RISE,
		.ThrottlerStatus = controls->throttled ? BIT(THROTTLER_PPT0_BIT) : 0,
		.PublicSerialNumUpper32 = SERIAL_HIGH,
		.PublicSerialNumLower32 = SERIAL_LOW + card->slot,
		.EnergyAcc64bitHigh = upper_32_bits(card->settings.energy),
		.EnergyAcc64bitLow = lower_32_bits(card->settings.energy),
		.TimeStampHigh = upper_32_bits(time),
		.TimeStampLow = lower_32_bits(time),
	};
	for (int clock = 0; clock < PPCLK_COUNT; clock++)
		metrics->CurrClock[clock] = rate(card, clock);
}

static u32 answer(struct card *card, u32 message, u32 *argument)
{
	struct settings *settings = &card->settings;
	u32 in = *argument, clock = (in >> 16) % PPCLK_COUNT, value = in & 0xffff;
	const struct levels *levels = &clocks[clock];
	u32 last = levels->count - 1;

	count_energy(card);
	switch (message) {
	case PPSMC_MSG_GetSmuVersion:
		*argument = 0x443f00;
		break;
	case PPSMC_MSG_GetDriverIfVersion:
		*argument = 8;
		break;
	case PPSMC_MSG_EnableAllSmuFeatures:
		settings->features = U32_MAX;
		break;
	case PPSMC_MSG_DisableAllSmuFeatures:
		settings->features = 0;
		break;
	case PPSMC_MSG_GetEnabledSmuFeaturesLow:
		*argument = settings->features;
		break;
	case PPSMC_MSG_GetEnabledSmuFeaturesHigh:
		*argument = 0;
		break;
	case PPSMC_MSG_SetDriverDramAddrLow:
		settings->table_address = in;
		break;
	case PPSMC_MSG_TransferTableSmu2Dram:
		if (value == TABLE_SMU_METRICS)
			measure(card, shared_table(card));
		break;
	case PPSMC_MSG_GetMinDpmFreq:
		*argument = levels->mhz[0];
		break;
	case PPSMC_MSG_GetMaxDpmFreq:
		*argument = levels->mhz[last];
		break;
	case PPSMC_MSG_GetDpmFreqByIndex: /* The index 0xff asks for the last index. */
		*argument = value == 0xff ? last : levels->mhz[min(value, last)];
		break;
	case PPSMC_MSG_SetSoftMinByFreq:
		settings->low[clock] = clamp_t(u32, value, levels->mhz[0], levels->mhz[last]);
		break;
	case PPSMC_MSG_SetSoftMaxByFreq:
		settings->high[clock] = clamp_t(u32, value, levels->mhz[0], levels->mhz[last]);
		break;
	case PPSMC_MSG_SetPptLimit:
		settings->watts = value;
		break;
	case PPSMC_MSG_GetPptLimit:
		*argument = settings->watts;
		break;
	case PPSMC_MSG_GfxDriverReset:
		reset_chip(card);
		break;
	}
	return ANSWER_OK;
}

static void show(struct card *card, struct seq_file *out)
{
	struct settings *settings = &card->settings;

	seq_printf(out, "\"watts\":%u,\"gfx\":[%u,%u]", settings->watts,
		   settings->low[PPCLK_GFXCLK], settings->high[PPCLK_GFXCLK]);
}

const struct model mi210 = {
	.name = "mi210",
	.device = 0x740f,
	.subsystem = 0x0c34,
	.revision = 0x02,
	.vram_mib = 65520,
	.memory_channels = 256,
	.shader_engines = 8,
	.workgroups_per_array = 7,
	.blocks = blocks,
	.map = {
		.gb_addr_config = 0x2000 + mmGB_ADDR_CONFIG,
		.grbm_cntl = 0x2000 + mmGRBM_CNTL,
		.cp_hqd_active = 0x2000 + mmCP_HQD_ACTIVE,
		.rlc_safe_mode = 0xa000 + mmRLC_SAFE_MODE,
		.fb_location_base = MMHUB_BASE + regMC_VM_FB_LOCATION_BASE,
	},
	.fill_powerplay = fill_powerplay,
	.power_on = start,
	.before_load_changes = count_energy,
	.answer = answer,
	.show = show,
};
