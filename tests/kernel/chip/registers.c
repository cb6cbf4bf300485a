// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The registers that the driver waits on or reads back. */
#include "chip.h"
#include "mp/mp_11_0_offset.h"
#include "nbio/nbio_2_3_offset.h"
#include "nbio/nbio_2_3_sh_mask.h"

/* Every model has these in the same place. */
#define MEMORY_SIZE (NBIF_BASE + mmRCC_DEV0_EPF0_RCC_CONFIG_MEMSIZE)
#define STRAP (NBIF_BASE + mmRCC_BIF_STRAP0)
#define MESSAGE (MP_BASE + mmMP1_SMN_C2PMSG_66)
#define ARGUMENT (MP_BASE + mmMP1_SMN_C2PMSG_82)
#define ANSWER (MP_BASE + mmMP1_SMN_C2PMSG_90)
#define DEBUG_MESSAGE (MP_BASE + mmMP1_SMN_C2PMSG_75)
#define SECURITY_PROCESSOR_READY (MP_BASE + mmMP0_SMN_C2PMSG_33)
#define SIGN_OF_LIFE (MP_BASE + mmMP0_SMN_C2PMSG_81)

/* The driver flushes a memory hub's address translations through this one of its engines. */
#define FLUSH_ENGINE 17

void preset_registers(struct card *card)
{
	const struct register_map *map = &card->model->map;
	u32 *registers = card->registers;

	registers[MEMORY_SIZE] = card->model->vram_mib;
	registers[STRAP] = RCC_BIF_STRAP0__STRAP_PX_CAPABLE_MASK;
	registers[ANSWER] = ANSWER_OK;
	registers[SECURITY_PROCESSOR_READY] = BIT(31);
	registers[SIGN_OF_LIFE] = 0;
	if (map->rlc_bootload_status)
		registers[map->rlc_bootload_status] = BIT(31);
	registers[map->gb_addr_config] = 0x444;
	registers[map->fb_location_base] = VRAM_BASE >> 24;
}

static void complete_flushes(struct card *card, struct amdgpu_device *adev)
{
	for (int i = 0; i < AMDGPU_MAX_VMHUBS; i++) {
		struct amdgpu_vmhub *hub = &adev->vmhub[i];

		if (hub->vm_inv_eng0_ack) {
			card->registers[hub->vm_inv_eng0_sem + FLUSH_ENGINE * hub->eng_distance] = 1;
			card->registers[hub->vm_inv_eng0_ack + FLUSH_ENGINE * hub->eng_distance] = ~0;
		}
	}
}

void react_to_write(struct amdgpu_device *adev, u32 reg, u32 value)
{
	struct card *card = card_of(adev);
	const struct register_map *map = &card->model->map;
	u32 *registers = card->registers;

	if (reg == MESSAGE)
		registers[ANSWER] = send_message(card, value, &registers[ARGUMENT]);
	else if (reg == DEBUG_MESSAGE) /* Its only use is a reset. */
		reset_chip(card);
	else if (reg == map->grbm_cntl) /* The start has reached graphics. A reset needs this sign. */
		registers[SIGN_OF_LIFE] = 1;
	else if (reg == map->rlc_safe_mode || reg == map->cp_hqd_active)
		registers[reg] = 0;
	complete_flushes(card, adev);
	if (card->model->after_write)
		card->model->after_write(card);
}

u32 indirect_register(u32 address)
{
	switch (address) {
	case 0x3b10024: /* MP1_FIRMWARE_FLAGS: the power firmware runs. */
		return 1;
	case 0x11140288: /* PCIE_LC_LINK_WIDTH_CNTL: 16 lanes */
		return 6 << 4;
	case 0x11140290: /* PCIE_LC_SPEED_CNTL: 16 GT/s, where SMU 11 and SMU 13 look for it */
		return 3 << 14 | 3 << 5;
	}
	return 0;
}
