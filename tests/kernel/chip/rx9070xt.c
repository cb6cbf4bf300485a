// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A Radeon RX 9070 XT (Navi 48). guest/models.py repeats the figures that scenes expect. */
#include "chip.h"

#if HAS_RDNA4
#include "atomfirmware.h"
#include "gc/gc_12_0_0_offset.h"
#include "mmhub/mmhub_4_1_0_offset.h"
#include "smu14_driver_if_v14_0.h"
#include "smu_v14_0_2_ppsmc.h"
#include "smu_v14_0_2_pptable.h"

#define IDLE_WATTS 14
#define DEFAULT_WATTS 304
#define MAX_RPM 3650
#define FEATURES (GENMASK_ULL(50, 0) & ~BIT_ULL(FEATURE_SMARTSHIFT_BIT))
#define FIRMWARE_VERSION 0x684c00
#define INTERFACE_VERSION 0x2e

static const struct block blocks[] = {
	{ GC_HWID, { 12, 0, 1 }, GC_BASES },
	{ SDMA0_HWID, { 7, 0, 1 }, GC_BASES },
	{ MP0_HWID, { 14, 0, 3 }, { MP_BASE } },
	{ MP1_HWID, { 14, 0, 3 }, { MP_BASE, MP_BASE + 0x200 } },
	{ NBIF_HWID, { 6, 3, 1 }, NBIF_BASES },
	{ MMHUB_HWID, { 4, 1, 0 }, { MMHUB_BASE } },
	{ ATHUB_HWID, { 4, 1, 0 }, { 0xc00 } },
	{ OSSSYS_HWID, { 7, 0, 0 }, { 0x10a0 } },
	{ HDP_HWID, { 7, 0, 0 }, { 0xf20 } },
	{ THM_HWID, { 14, 0, 2 }, { THM_BASE } },
	{ SMUIO_HWID, { 14, 0, 2 }, { 0x16800, 0x16a00 } },
	{ DF_HWID, { 4, 15, 0 }, { 0x7000 } },
	{ UMC_HWID, { 8, 14, 0 }, { 0x14000 } },
	{ PCIE_HWID, { 6, 1, 0 }, { 0x4450000, 0x4450000 } },
	{ VCN_HWID, { 5, 0, 0 }, { 0x7800, 0x7e00 } },
	{},
};

static const struct levels clocks[PPCLK_COUNT] = {
	[PPCLK_GFXCLK] = { 2, { 500, 2970 } },
	[PPCLK_SOCCLK] = { 2, { 417, 1476 } },
	[PPCLK_UCLK] = { 6, { 96, 456, 772, 875, 1124, 1258 } },
	[PPCLK_FCLK] = { 2, { 306, 2400 } },
	[PPCLK_DCLK_0 ... PPCLK_VCLK_0] = { 2, { 800, 2934 } },
	[PPCLK_DISPCLK ... PPCLK_DTBCLK] = { 2, { 148, 1564 } },
};

#include "card_messages.h"
#include "fan_curve_card.h"

static void fill_powerplay(void *table)
{
	struct smu_14_0_2_powerplay_table *board = memset(table, 0, sizeof(*board));
	PPTable_t *smc = &board->smc_pptable;
	SkuTable_t *sku = &smc->SkuTable;

	board->platform_caps = SMU_14_0_2_PP_PLATFORM_CAP_BACO;
	board->software_shutdown_temp = 118;
	smc->PFE_Settings.FeaturesToRun[0] = lower_32_bits(FEATURES);
	smc->PFE_Settings.FeaturesToRun[1] = upper_32_bits(FEATURES);
	smc->CustomSkuTable.SocketPowerLimitAc[0] = DEFAULT_WATTS;
	smc->CustomSkuTable.TemperatureLimit[TEMP_EDGE] = 110;
	smc->CustomSkuTable.TemperatureLimit[TEMP_HOTSPOT] = 110;
	smc->CustomSkuTable.TemperatureLimit[TEMP_MEM] = 108;
	smc->CustomSkuTable.FanMaximumRpm = MAX_RPM;
	sku->MsgLimits.Power[0][POWER_SOURCE_AC] = DEFAULT_WATTS;
	/* The driver gives this as the highest clock, though the card boosts past it. */
	sku->DriverReportedClocks.GameClockAc = 2400;
	sku->PcieGenSpeed[2] = 3; /* 16 GT/s */
	sku->PcieLaneCount[0] = 1;
	sku->PcieLaneCount[1] = 6; /* 16 lanes */
	sku->PcieLaneCount[2] = 6;
	sku->OverDriveLimitsBasicMin = (OverDriveLimits_t){
		.FeatureCtrlMask = OVERDRIVE_FEATURES,
		.VoltageOffsetPerZoneBoundary = { -200 },
		.GfxclkFoffset = -500,
		.UclkFmin = 97, .UclkFmax = 97,
		.Ppt = -30,
		.FanLinearPwmPoints = { 30 }, .FanLinearTempPoints = { 25 },
		.FanMinimumPwm = 30, .FanTargetTemperature = 25,
		.AcousticTargetRpmThreshold = 500, .AcousticLimitRpmThreshold = 500,
	};
	sku->OverDriveLimitsBasicMax = (OverDriveLimits_t){
		.FeatureCtrlMask = OVERDRIVE_FEATURES,
		.GfxclkFoffset = 1000,
		.UclkFmin = 1500, .UclkFmax = 1500,
		.Ppt = 10,
		.FanLinearPwmPoints = { 100 }, .FanLinearTempPoints = { 100 },
		.FanMinimumPwm = 100, .FanTargetTemperature = 105,
		.AcousticTargetRpmThreshold = MAX_RPM, .AcousticLimitRpmThreshold = MAX_RPM,
		.FanZeroRpmEnable = 1,
	};
}

static void start(struct card *card)
{
	start_as_any_card(card);
	*overdrive_of(card) = (OverDriveTable_t){
		.UclkFmin = 97, .UclkFmax = 1259,
		.FanMinimumPwm = 30, .FanTargetTemperature = 92,
		.AcousticTargetRpmThreshold = 1000, .AcousticLimitRpmThreshold = 3300,
		.FanZeroRpmEnable = 1, .FanZeroRpmStopTemp = 67,
	};
}

/* Overdrive moves the highest clock by an offset. */
static u32 gfx_rate(struct card *card)
{
	int highest = clocks[PPCLK_GFXCLK].mhz[1] + overdrive_of(card)->GfxclkFoffset;

	return min_t(int, rate(card, PPCLK_GFXCLK), highest);
}

static void show(struct card *card, struct seq_file *out)
{
	OverDriveTable_t *overdrive = overdrive_of(card);

	show_as_any_card(card, out);
	seq_printf(out, "\"od\":[0,%d,%u,%d],", overdrive->GfxclkFoffset, overdrive->UclkFmax,
		   overdrive->VoltageOffsetPerZoneBoundary[0]);
	show_fan_and_power(card, out);
}

const struct model rx9070xt = {
	.name = "rx9070xt",
	.device = 0x7550,
	.subsystem = 0x2435,
	.revision = 0xc0,
	.vram_mib = 16304,
	.memory_channels = 16,
	.shader_engines = 4,
	.workgroups_per_array = 4,
	.blocks = blocks,
	.map = {
		GC_REGISTERS(reg),
		.rlc_bootload_status = GC_REGISTER(reg, RLC_RLCS_BOOTLOAD_STATUS),
		.fb_location_base = MMHUB_BASE + regMMMC_VM_FB_LOCATION_BASE,
	},
	.power_on = start,
	.answer = answer,
	.show = show,
};
#endif
