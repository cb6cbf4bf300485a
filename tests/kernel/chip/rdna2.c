// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The registers that the driver waits on or reads back, as RDNA 2's card and APU share them. */
#include "chip.h"
#include "gc/gc_10_3_0_offset.h"
#include "mp/mp_11_0_offset.h"
#include "nbio/nbio_2_3_offset.h"
#include "nbio/nbio_2_3_sh_mask.h"

#define GC(name) ((mm##name##_BASE_IDX ? 0xa000 : 0x1260) + mm##name)
#define MP(name) (0x16000 + mm##name)
#define NBIO(name) (0xd20 + mm##name)

#define MESSAGE MP(MP1_SMN_C2PMSG_66)
#define ARGUMENT MP(MP1_SMN_C2PMSG_82)
#define ANSWER MP(MP1_SMN_C2PMSG_90)
#define SECURITY_PROCESSOR_READY MP(MP0_SMN_C2PMSG_33)
#define SIGN_OF_LIFE MP(MP0_SMN_C2PMSG_81)
#define RLC_BOOTLOAD_STATUS (0xa000 + 0x4e8d)

void rdna2_power_on(struct card *card)
{
	u32 *registers = card->registers;

	registers[NBIO(RCC_DEV0_EPF0_RCC_CONFIG_MEMSIZE)] = card->model->vram_mib;
	registers[NBIO(RCC_BIF_STRAP0)] = RCC_BIF_STRAP0__STRAP_PX_CAPABLE_MASK;
	registers[ANSWER] = ANSWER_OK;
	registers[SECURITY_PROCESSOR_READY] = BIT(31);
	registers[SIGN_OF_LIFE] = 0;
	registers[RLC_BOOTLOAD_STATUS] = BIT(31);
	registers[GC(GB_ADDR_CONFIG)] = 0x444;
	registers[GC(GCMC_VM_FB_LOCATION_BASE)] = VRAM_BASE >> 24;
	registers[GC(GCVM_INVALIDATE_ENG17_ACK)] = ~0;
	/* An APU's video memory is system memory, which the driver finds here. */
	if (card->model->is_apu)
		registers[GC(GCMC_VM_FB_OFFSET)] = WINDOW(card->slot) >> 24;
}

void rdna2_after_write(struct card *card, u32 reg, u32 value)
{
	u32 *registers = card->registers;

	switch (reg) {
	case MESSAGE:
		registers[ANSWER] = send_message(card, value, &registers[ARGUMENT]);
		break;
	case GC(GRBM_CNTL):
		/* The start has reached graphics. A later reset needs this sign. */
		registers[SIGN_OF_LIFE] = 1;
		break;
	case GC(RLC_SAFE_MODE):
	case GC(CP_HQD_ACTIVE):
		registers[reg] = 0;
		break;
	}
}

u32 rdna2_read_indirect(u32 address)
{
	switch (address) {
	case 0x3b10024: /* MP1_FIRMWARE_FLAGS: the power firmware runs. */
		return 1;
	case 0x11140288: /* PCIE_LC_LINK_WIDTH_CNTL: 16 lanes */
		return 6 << 4;
	case 0x11140290: /* PCIE_LC_SPEED_CNTL: 16 GT/s */
		return 3 << 14;
	}
	return 0;
}
