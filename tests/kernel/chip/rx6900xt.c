// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A Radeon RX 6900 XT (Navi 21). guest/models.py repeats the figures that scenes expect. */
#include "chip.h"
#include "atomfirmware.h"
#include "gc/gc_10_3_0_offset.h"
#include "smu11_driver_if_sienna_cichlid.h"
#include "smu_v11_0_7_ppsmc.h"
#include "smu_v11_0_7_pptable.h"
#include "thm/thm_11_0_2_offset.h"
#include "thm/thm_11_0_2_sh_mask.h"

#define THM(name) (THM_BASE + mm##name)

#define IDLE_WATTS 9
#define DEFAULT_WATTS 289
#define MAX_RPM 3400
#define FEATURES 0x3763a37ffdffull
#define FIRMWARE_VERSION 0x3a5a00
#define INTERFACE_VERSION 0x40

static const struct block blocks[] = {
	{ GC_HWID, { 10, 3, 0 }, GC_BASES },
	{ SDMA0_HWID, { 5, 2, 0 }, GC_BASES },
	{ SDMA1_HWID, { 5, 2, 0 }, GC_BASES },
	{ MP0_HWID, { 11, 0, 7 }, MP_BASES },
	{ MP1_HWID, { 11, 0, 7 }, MP_BASES },
	{ NBIF_HWID, { 2, 3, 0 }, NBIF_BASES },
	{ MMHUB_HWID, { 2, 1, 0 }, { MMHUB_BASE } },
	{ ATHUB_HWID, { 2, 1, 0 }, { 0xc00 } },
	{ OSSSYS_HWID, { 5, 0, 0 }, { 0x10a0 } },
	{ HDP_HWID, { 5, 0, 0 }, { 0xf20 } },
	{ THM_HWID, { 11, 0, 5 }, { THM_BASE } },
	{ SMUIO_HWID, { 11, 0, 6 }, { 0x16800, 0x16a00 } },
	{ DF_HWID, { 3, 7, 0 }, { 0x7000 } },
	{ UMC_HWID, { 8, 7, 0 }, { 0x14000 } },
	{ VCN_HWID, { 3, 0, 0 }, { 0x7800, 0x7e00 } },
	{},
};

static const struct levels clocks[PPCLK_COUNT] = {
	[PPCLK_GFXCLK] = { 2, { 500, 2660 } },
	[PPCLK_SOCCLK] = { 2, { 480, 1200 } },
	[PPCLK_UCLK] = { 4, { 96, 456, 673, 1000 } },
	[PPCLK_FCLK] = { 2, { 500, 1941 } },
	[PPCLK_DCLK_0 ... PPCLK_VCLK_1] = { 2, { 317, 1400 } },
	[PPCLK_DCEFCLK ... PPCLK_DTBCLK] = { 2, { 417, 1200 } },
};

#include "card_messages.h"

static void allow(struct smu_11_0_7_overdrive_table *overdrive, int setting, u32 least, u32 most)
{
	overdrive->min[setting] = least;
	overdrive->max[setting] = most;
}

static u16 fill_powerplay(void *table)
{
	struct smu_11_0_7_powerplay_table *board = table;
	struct smu_11_0_7_overdrive_table *overdrive = &board->overdrive_table;
	PPTable_t *smc = &board->smc_pptable;

	board->platform_caps = SMU_11_0_7_PP_PLATFORM_CAP_BACO;
	board->thermal_controller_type = SMU_11_0_7_PP_THERMALCONTROLLER_SIENNA_CICHLID;
	board->software_shutdown_temp = 118;
	memset(overdrive->cap, 1, SMU_11_0_7_ODCAP_COUNT);
	allow(overdrive, SMU_11_0_7_ODSETTING_GFXCLKFMIN, 500, 3000);
	allow(overdrive, SMU_11_0_7_ODSETTING_GFXCLKFMAX, 500, 3000);
	allow(overdrive, SMU_11_0_7_ODSETTING_UCLKFMIN, 674, 1075);
	allow(overdrive, SMU_11_0_7_ODSETTING_UCLKFMAX, 674, 1075);
	allow(overdrive, SMU_11_0_7_ODSETTING_POWERPERCENTAGE, 10, 15); /* below and above */
	smc->FeaturesToRun[0] = lower_32_bits(FEATURES);
	smc->FeaturesToRun[1] = upper_32_bits(FEATURES);
	smc->SocketPowerLimitAc[0] = DEFAULT_WATTS;
	smc->TemperatureLimit[TEMP_EDGE] = 100;
	smc->TemperatureLimit[TEMP_HOTSPOT] = 110;
	smc->TemperatureLimit[TEMP_MEM] = 100;
	smc->DpmDescriptor[PPCLK_UCLK].SnapToDiscrete = 1;
	smc->PcieGenSpeed[1] = 3; /* 16 GT/s */
	smc->PcieLaneCount[0] = 1;
	smc->PcieLaneCount[1] = 6; /* 16 lanes */
	smc->FanMaximumRpm = MAX_RPM;
	return sizeof(*board);
}

static u32 fan_mode(struct card *card)
{
	return REG_GET_FIELD(card->registers[THM(CG_FDO_CTRL2)], CG_FDO_CTRL2, FDO_PWM_MODE);
}

static u32 fan_duty(struct card *card)
{
	return REG_GET_FIELD(card->registers[THM(CG_FDO_CTRL0)], CG_FDO_CTRL0, FDO_STATIC_DUTY);
}

/* The driver takes the fan from the firmware by disabling a feature, and then sets registers. */
static u32 fan_percent(struct card *card)
{
	bool is_automatic = card->settings.features & BIT_ULL(FEATURE_FAN_CONTROL_BIT);

	return is_automatic || !fan_mode(card) ? AUTOMATIC_FAN : fan_duty(card);
}

static void update_fan(struct card *card)
{
	card->registers[THM(CG_THERMAL_STATUS)] =
		REG_SET_FIELD(0, CG_THERMAL_STATUS, FDO_PWM_DUTY, fan_percent(card));
}

static void start(struct card *card)
{
	u32 *registers = card->registers;

	start_as_any_card(card);
	registers[THM(CG_FDO_CTRL0)] = 0;
	registers[THM(CG_FDO_CTRL1)] = REG_SET_FIELD(0, CG_FDO_CTRL1, FMAX_DUTY100, 100);
	registers[THM(CG_FDO_CTRL2)] = 0;
	update_fan(card);
	*overdrive_of(card) = (OverDriveTable_t){
		.GfxclkFmin = 500, .GfxclkFmax = 2499, .UclkFmin = 97, .UclkFmax = 1000,
	};
}

static void measure(struct card *card, SmuMetrics_V3_t *metrics)
{
	struct controls *controls = &card->controls;
	OverDriveTable_t *overdrive = overdrive_of(card);
	u32 gfx = clamp_t(u32, rate(card, PPCLK_GFXCLK), overdrive->GfxclkFmin, overdrive->GfxclkFmax);

	*metrics = (SmuMetrics_V3_t){
		.AverageGfxActivity = controls->load,
		.AverageUclkActivity = controls->load / 2,
		.AverageSocketPower = watts_drawn(card, IDLE_WATTS),
		.AverageGfxclkFrequencyPreDs = gfx,
		.AverageGfxclkFrequencyPostDs = gfx,
		.AverageUclkFrequencyPreDs = rate(card, PPCLK_UCLK),
		.AverageUclkFrequencyPostDs = rate(card, PPCLK_UCLK),
		.TemperatureEdge = controls->celsius,
		.TemperatureHotspot = controls->celsius + HOT_SPOT_RISE,
		.TemperatureMem = controls->celsius + MEMORY_RISE,
		.ThrottlingPercentage[THROTTLER_PPT0_BIT] = controls->throttled,
		.CurrFanPwm = fan_percent(card),
		.CurrFanSpeed = MAX_RPM * fan_percent(card) / 100,
		.PcieRate = 3,
		.PcieWidth = 16,
		.PublicSerialNumUpper32 = SERIAL_HIGH,
		.PublicSerialNumLower32 = SERIAL_LOW + card->slot,
	};
	for (int clock = 0; clock < PPCLK_COUNT; clock++)
		metrics->CurrClock[clock] = rate(card, clock);
	metrics->CurrClock[PPCLK_GFXCLK] = gfx;
}

static u32 answer(struct card *card, u32 message, u32 *argument)
{
	u16 table = *argument;

	switch (message) {
	case PPSMC_MSG_TransferTableSmu2Dram:
		if (table == TABLE_SMU_METRICS)
			measure(card, shared_table(card));
		if (table == TABLE_OVERDRIVE)
			memcpy(shared_table(card), overdrive_of(card), sizeof(OverDriveTable_t));
		break;
	case PPSMC_MSG_TransferTableDram2Smu:
		if (table == TABLE_OVERDRIVE)
			memcpy(overdrive_of(card), shared_table(card), sizeof(OverDriveTable_t));
		break;
	default:
		answer_as_any_card(card, message, argument);
	}
	return ANSWER_OK;
}

static void show(struct card *card, struct seq_file *out)
{
	OverDriveTable_t *overdrive = overdrive_of(card);

	show_as_any_card(card, out);
	seq_printf(out, "\"od\":[%u,%u,%u,%d],", overdrive->GfxclkFmin, overdrive->GfxclkFmax,
		   overdrive->UclkFmax, overdrive->VddGfxOffset);
	seq_printf(out, "\"fan\":[%u,%u],\"fan_percent\":%u", fan_mode(card), fan_duty(card),
		   fan_percent(card));
}

const struct model rx6900xt = {
	.name = "rx6900xt",
	.device = 0x73bf,
	.subsystem = 0x0e3a,
	.revision = 0xc0,
	.vram_mib = 16368,
	.memory_channels = 16,
	.shader_engines = 4,
	.workgroups_per_array = 5,
	.blocks = blocks,
	.map = RDNA2_REGISTERS,
	.fill_powerplay = fill_powerplay,
	.power_on = start,
	.after_write = update_fan,
	.answer = answer,
	.show = show,
};
