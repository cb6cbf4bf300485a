// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A Radeon RX 7900 XTX (Navi 31). guest/models.py repeats the figures that scenes expect. */
#include "chip.h"
#include "atomfirmware.h"
#include "gc/gc_11_0_0_offset.h"
#include "mmhub/mmhub_3_0_0_offset.h"
#include "smu13_driver_if_v13_0_0.h"
#include "smu_v13_0_0_ppsmc.h"
#include "smu_v13_0_0_pptable.h"

#define IDLE_WATTS 20
#define DEFAULT_WATTS 290
#define MAX_RPM 3200
#define FEATURES (GENMASK_ULL(50, 0) & ~BIT_ULL(FEATURE_SMARTSHIFT_BIT))
#define FIRMWARE_VERSION 0x4e8200
#define INTERFACE_VERSION 0x3d

static const struct block blocks[] = {
	{ GC_HWID, { 11, 0, 0 }, GC_BASES },
	{ SDMA0_HWID, { 6, 0, 0 }, GC_BASES },
	{ MP0_HWID, { 13, 0, 0 }, MP_BASES },
	{ MP1_HWID, { 13, 0, 0 }, MP_BASES },
	{ NBIF_HWID, { 4, 3, 0 }, NBIF_BASES },
	{ MMHUB_HWID, { 3, 0, 0 }, { MMHUB_BASE } },
	{ ATHUB_HWID, { 3, 0, 0 }, { 0xc00 } },
	{ OSSSYS_HWID, { 6, 0, 0 }, { 0x10a0 } },
	{ HDP_HWID, { 6, 0, 0 }, { 0xf20 } },
	{ THM_HWID, { 13, 0, 3 }, { THM_BASE } },
	{ SMUIO_HWID, { 13, 0, 6 }, { 0x16800, 0x16a00 } },
	{ DF_HWID, { 4, 3, 0 }, { 0x7000 } },
	{ UMC_HWID, { 8, 10, 0 }, { 0x14000 } },
	{ VCN_HWID, { 4, 0, 0 }, { 0x7800, 0x7e00 } },
	{},
};

static const struct levels clocks[PPCLK_COUNT] = {
	[PPCLK_GFXCLK] = { 2, { 500, 2735 } },
	[PPCLK_SOCCLK] = { 2, { 500, 1500 } },
	[PPCLK_UCLK] = { 4, { 96, 456, 772, 1249 } },
	[PPCLK_FCLK] = { 2, { 601, 2301 } },
	[PPCLK_DCLK_0 ... PPCLK_VCLK_1] = { 2, { 513, 2934 } },
	[PPCLK_DISPCLK ... PPCLK_DTBCLK] = { 2, { 148, 1564 } },
};

#include "card_messages.h"
#include "fan_curve_card.h"

static void fill_powerplay(void *table)
{
	struct smu_13_0_0_powerplay_table *board = memset(table, 0, sizeof(*board));
	SkuTable_t *sku = &board->smc_pptable.SkuTable;

	board->platform_caps = SMU_13_0_0_PP_PLATFORM_CAP_BACO;
	board->thermal_controller_type = SMU_13_0_0_PP_THERMALCONTROLLER_NAVI21;
	board->software_shutdown_temp = 118;
	board->overdrive_table.min[SMU_13_0_0_ODSETTING_POWERPERCENTAGE] = 10;
	board->overdrive_table.max[SMU_13_0_0_ODSETTING_POWERPERCENTAGE] = 15;
	sku->FeaturesToRun[0] = lower_32_bits(FEATURES);
	sku->FeaturesToRun[1] = upper_32_bits(FEATURES);
	sku->SocketPowerLimitAc[0] = DEFAULT_WATTS;
	sku->MsgLimits.Power[0][POWER_SOURCE_AC] = DEFAULT_WATTS;
	sku->TemperatureLimit[TEMP_EDGE] = 100;
	sku->TemperatureLimit[TEMP_HOTSPOT] = 110;
	sku->TemperatureLimit[TEMP_MEM] = 108;
	/* The driver gives this as the highest clock, though the card boosts past it. */
	sku->DriverReportedClocks.GameClockAc = 2219;
	sku->PcieGenSpeed[2] = 3; /* 16 GT/s */
	sku->PcieLaneCount[0] = 1;
	sku->PcieLaneCount[1] = 6; /* 16 lanes */
	sku->PcieLaneCount[2] = 6;
	sku->FanMaximumRpm = MAX_RPM;
	sku->OverDriveLimitsMin = (OverDriveLimits_t){
		.FeatureCtrlMask = OVERDRIVE_FEATURES,
		.VoltageOffsetPerZoneBoundary = -450,
		.GfxclkFmin = 500, .GfxclkFmax = 500,
		.UclkFmin = 97, .UclkFmax = 97,
		.Ppt = -10,
		.FanLinearPwmPoints = 15, .FanLinearTempPoints = 25,
		.FanMinimumPwm = 15, .FanTargetTemperature = 25,
		.AcousticTargetRpmThreshold = 500, .AcousticLimitRpmThreshold = 500,
		.FanZeroRpmStopTemp = 25,
	};
	sku->OverDriveLimitsBasicMax = (OverDriveLimits_t){
		.FeatureCtrlMask = OVERDRIVE_FEATURES,
		.GfxclkFmin = 5000, .GfxclkFmax = 5000,
		.UclkFmin = 1500, .UclkFmax = 1500,
		.Ppt = 15,
		.FanLinearPwmPoints = 100, .FanLinearTempPoints = 100,
		.FanMinimumPwm = 100, .FanTargetTemperature = 105,
		.AcousticTargetRpmThreshold = MAX_RPM, .AcousticLimitRpmThreshold = MAX_RPM,
		.FanZeroRpmEnable = 1, .FanZeroRpmStopTemp = 100,
	};
}

static void start(struct card *card)
{
	start_as_any_card(card);
	*overdrive_of(card) = (OverDriveTable_t){
		.GfxclkFmin = 500, .GfxclkFmax = 2735,
		.UclkFmin = 97, .UclkFmax = 1250,
		.FanMinimumPwm = 15, .FanTargetTemperature = 83,
		.AcousticTargetRpmThreshold = 1450, .AcousticLimitRpmThreshold = MAX_RPM,
		.FanZeroRpmEnable = 1, .FanZeroRpmStopTemp = 50,
	};
}

static u32 gfx_rate(struct card *card)
{
	OverDriveTable_t *overdrive = overdrive_of(card);

	return clamp_t(int, rate(card, PPCLK_GFXCLK), overdrive->GfxclkFmin, overdrive->GfxclkFmax);
}

static void show(struct card *card, struct seq_file *out)
{
	OverDriveTable_t *overdrive = overdrive_of(card);

	show_as_any_card(card, out);
	seq_printf(out, "\"od\":[%d,%d,%u,%d],", overdrive->GfxclkFmin, overdrive->GfxclkFmax,
		   overdrive->UclkFmax, overdrive->VoltageOffsetPerZoneBoundary[0]);
	show_fan_and_power(card, out);
}

const struct model rx7900xtx = {
	.name = "rx7900xtx",
	.device = 0x744c,
	.subsystem = 0x0e3b,
	.revision = 0xc8,
	.vram_mib = 24560,
	.memory_channels = 24,
	.shader_engines = 6,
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
