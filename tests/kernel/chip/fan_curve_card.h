/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The firmware that RDNA 3 and 4 have alike. A model includes this file after card_messages.h, and
 * defines the functions that are declared here.
 */

static u32 gfx_rate(struct card *card);
static void fill_powerplay(void *table);

#define CURVE_POINTS (NUM_OD_FAN_MAX_POINTS - 1)

/* The fan follows the hot spot along the owner's curve, if there is one. */
static u32 fan_percent(struct card *card)
{
	const OverDriveTable_t *overdrive = overdrive_of(card);
	const u8 *celsius = overdrive->FanLinearTempPoints, *percent = overdrive->FanLinearPwmPoints;
	int hot_spot = card->controls.celsius + HOT_SPOT_RISE;

	if (overdrive->FanMode == FAN_MODE_AUTO)
		return AUTOMATIC_FAN;
	if (hot_spot <= celsius[0])
		return percent[0];
	for (int i = 1; i < CURVE_POINTS; i++)
		if (hot_spot <= celsius[i])
			return percent[i - 1] + (percent[i] - percent[i - 1]) *
				(hot_spot - celsius[i - 1]) / (celsius[i] - celsius[i - 1]);
	return percent[CURVE_POINTS - 1];
}

static void measure(struct card *card, SmuMetrics_t *metrics)
{
	struct controls *controls = &card->controls;

	*metrics = (SmuMetrics_t){
		.AverageGfxActivity = controls->load,
		.AverageUclkActivity = controls->load / 2,
		.AverageSocketPower = watts_drawn(card, IDLE_WATTS),
		.AverageGfxclkFrequencyPreDs = gfx_rate(card),
		.AverageGfxclkFrequencyPostDs = gfx_rate(card),
		.AverageMemclkFrequencyPreDs = rate(card, PPCLK_UCLK),
		.AverageMemclkFrequencyPostDs = rate(card, PPCLK_UCLK),
		.AverageVclk0Frequency = rate(card, PPCLK_VCLK_0),
		.AvgTemperature[TEMP_EDGE] = controls->celsius,
		.AvgTemperature[TEMP_HOTSPOT] = controls->celsius + HOT_SPOT_RISE,
		.AvgTemperature[TEMP_MEM] = controls->celsius + MEMORY_RISE,
		.ThrottlingPercentage[THROTTLER_PPT0_BIT] = controls->throttled,
		.AvgFanPwm = fan_percent(card),
		.AvgFanRpm = MAX_RPM * fan_percent(card) / 100,
		.PcieRate = 4,
		.PcieWidth = 16,
		.PublicSerialNumberUpper = SERIAL_HIGH,
		.PublicSerialNumberLower = SERIAL_LOW + card->slot,
	};
	for (int clock = 0; clock < PPCLK_COUNT; clock++)
		metrics->CurrClock[clock] = rate(card, clock);
	metrics->CurrClock[PPCLK_GFXCLK] = gfx_rate(card);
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
		if (table == TABLE_COMBO_PPTABLE)
			fill_powerplay(shared_table(card));
		break;
	case PPSMC_MSG_TransferTableDram2Smu:
		if (table == TABLE_OVERDRIVE)
			/*
			 * All of it is taken, whatever its mask names. Linux 7 puts a part back
			 * to its default by leaving it out of the mask.
			 */
			memcpy(overdrive_of(card), shared_table(card), sizeof(OverDriveTable_t));
		break;
	default:
		answer_as_any_card(card, message, argument);
	}
	return ANSWER_OK;
}

static void show_fan_and_power(struct card *card, struct seq_file *out)
{
	OverDriveTable_t *overdrive = overdrive_of(card);

	seq_printf(out, "\"extra_power\":%d,\"fan_percent\":%u,\"fan_mode\":%u,\"fan_minimum\":%u,",
		   overdrive->Ppt, fan_percent(card), overdrive->FanMode, overdrive->FanMinimumPwm);
	seq_printf(out, "\"fan_target\":%u,\"zero_rpm\":[%u,%u],\"fan_curve\":[",
		   overdrive->FanTargetTemperature, overdrive->FanZeroRpmEnable,
		   overdrive->FanZeroRpmStopTemp);
	for (int i = 0; i < CURVE_POINTS; i++)
		seq_printf(out, "%s[%u,%u]", i ? "," : "", overdrive->FanLinearTempPoints[i],
			   overdrive->FanLinearPwmPoints[i]);
	seq_puts(out, "]");
}

/* What overdrive may change. Linux 6.1 has none for these cards. */
#ifndef PP_OD_FEATURE_GFXCLK_BIT
#define OVERDRIVE_FEATURES 0
#else
#define OVERDRIVE_FEATURES                                                               \
	(BIT(PP_OD_FEATURE_GFX_VF_CURVE_BIT) | BIT(PP_OD_FEATURE_PPT_BIT) |              \
	 BIT(PP_OD_FEATURE_FAN_CURVE_BIT) | BIT(PP_OD_FEATURE_GFXCLK_BIT) |              \
	 BIT(PP_OD_FEATURE_UCLK_BIT) | BIT(PP_OD_FEATURE_ZERO_FAN_BIT))
#endif
