// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What every model's power firmware does alike. AMD does not publish this, so it is assumed. */
#include "chip.h"

#define LATENCY_US 1000

void power_on(struct card *card)
{
	card->settings = (struct settings){};
	preset_registers(card);
	card->model->power_on(card);
}

void reset_chip(struct card *card)
{
	power_on(card);
	card->counts.resets++;
}

/* Once the driver has armed it, the PCI power state takes the chip into BACO and out again. */
void set_power_state(struct card *card, bool is_d3)
{
	struct settings *settings = &card->settings;

	if (is_d3 && settings->is_armed && !settings->is_asleep) {
		settings->is_asleep = true;
		card->counts.sleeps++;
	} else if (!is_d3 && settings->is_asleep) {
		power_on(card);
		settings->is_waking = true;
		card->counts.wakes++;
	}
}

/* The place in video memory through which driver and firmware pass tables. */
void *shared_table(struct card *card)
{
	return card->vram + card->settings.table_address % VISIBLE_VRAM;
}

static bool is_refused(struct controls *controls, u32 message)
{
	if (!controls->refusals || (controls->refuse != message && controls->refuse != ANY_MESSAGE))
		return false;
	if (controls->refuse_after) {
		controls->refuse_after--;
		return false;
	}
	controls->refusals--;
	return true;
}

u32 send_message(struct card *card, u32 message, u32 *argument)
{
	if (card->controls.pulled_out)
		return ~0;
	card->counts.messages++;
	if (card->settings.is_asleep)
		card->counts.messages_asleep++;
	if (card->controls.chatty)
		pr_info("chip %d: message %#x(%#x) from %s\n", card->slot, message, *argument,
			current->comm);
	if (card->settings.is_waking) {
		card->settings.is_waking = false;
		msleep(card->controls.wake_ms);
	}
	usleep_range(LATENCY_US, LATENCY_US);
	if (is_refused(&card->controls, message))
		return ANSWER_FAILED;
	return card->model->answer(card, message, argument);
}

void free_clocks(struct card *card, const struct levels *clocks, int count)
{
	for (int clock = 0; clock < count; clock++) {
		card->settings.low[clock] = clocks[clock].mhz[0];
		card->settings.high[clock] = clocks[clock].mhz[clocks[clock].count - 1];
	}
}

/* Under any load, a clock runs as fast as it may. */
u32 rate(struct card *card, int clock)
{
	return card->controls.load ? card->settings.high[clock] : card->settings.low[clock];
}

/* Power rises evenly with load, up to the limit. */
u32 watts_drawn(struct card *card, u32 idle_watts)
{
	return idle_watts + (card->settings.watts - idle_watts) * card->controls.load / 100;
}
