/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The messages that the cards' firmwares share by name, though not by number. A model includes
 * this file after its own headers, its `clocks` and its figures.
 */

static OverDriveTable_t *overdrive_of(struct card *card)
{
	BUILD_BUG_ON(sizeof(OverDriveTable_t) > sizeof(card->settings.overdrive));
	return (void *)card->settings.overdrive;
}

static void start_as_any_card(struct card *card)
{
	free_clocks(card, clocks, PPCLK_COUNT);
	card->settings.watts = DEFAULT_WATTS;
}

static void answer_as_any_card(struct card *card, u32 message, u32 *argument)
{
	struct settings *settings = &card->settings;
	u32 in = *argument, clock = (in >> 16) % PPCLK_COUNT, value = in & 0xffff;
	const struct levels *levels = &clocks[clock];
	u32 lowest = levels->mhz[0], highest = levels->mhz[levels->count - 1];

	switch (message) {
	case PPSMC_MSG_GetSmuVersion:
		*argument = FIRMWARE_VERSION;
		break;
	case PPSMC_MSG_GetDriverIfVersion:
		*argument = INTERFACE_VERSION;
		break;
	case PPSMC_MSG_EnableAllSmuFeatures:
		settings->features = FEATURES;
		break;
	case PPSMC_MSG_DisableAllSmuFeatures:
		settings->features = 0;
		break;
	case PPSMC_MSG_EnableSmuFeaturesLow:
		settings->features |= in;
		break;
	case PPSMC_MSG_EnableSmuFeaturesHigh:
		settings->features |= (u64)in << 32;
		break;
	case PPSMC_MSG_DisableSmuFeaturesLow:
		settings->features &= ~(u64)in;
		break;
	case PPSMC_MSG_DisableSmuFeaturesHigh:
		settings->features &= ~((u64)in << 32);
		break;
	case PPSMC_MSG_GetRunningSmuFeaturesLow:
		*argument = lower_32_bits(settings->features);
		break;
	case PPSMC_MSG_GetRunningSmuFeaturesHigh:
		*argument = upper_32_bits(settings->features);
		break;
	case PPSMC_MSG_SetDriverDramAddrLow:
		settings->table_address = in;
		break;
	case PPSMC_MSG_GetMinDpmFreq:
		*argument = lowest;
		break;
	case PPSMC_MSG_GetMaxDpmFreq:
	case PPSMC_MSG_GetDcModeMaxDpmFreq:
		*argument = highest;
		break;
	case PPSMC_MSG_GetDpmFreqByIndex:
		/* The index 0xff asks for the count, whose top bit says that any rate is possible. */
		if (value == 0xff)
			*argument = levels->count | (levels->count == 2 ? BIT(31) : 0);
		else
			*argument = levels->mhz[min(value, levels->count - 1)];
		break;
	case PPSMC_MSG_SetSoftMinByFreq:
		settings->low[clock] = clamp(value, lowest, highest);
		break;
	case PPSMC_MSG_SetSoftMaxByFreq:
		settings->high[clock] = clamp(value, lowest, highest);
		break;
	case PPSMC_MSG_SetPptLimit:
		settings->watts = value;
		break;
	case PPSMC_MSG_GetPptLimit:
		*argument = settings->watts;
		break;
	case PPSMC_MSG_ArmD3:
		settings->is_armed = true;
		break;
#ifdef PPSMC_MSG_Mode1Reset
	case PPSMC_MSG_Mode1Reset:
		reset_chip(card);
		break;
#endif
	}
}

static void show_as_any_card(struct card *card, struct seq_file *out)
{
	struct settings *settings = &card->settings;

	seq_printf(out, "\"watts\":%u,\"gfx\":[%u,%u],\"mem\":[%u,%u],", settings->watts,
		   settings->low[PPCLK_GFXCLK], settings->high[PPCLK_GFXCLK],
		   settings->low[PPCLK_UCLK], settings->high[PPCLK_UCLK]);
}
