// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The engines run nothing. A job just ends, after a while, with an interrupt. */
#include "chip.h"
#include <drm/drm_drv.h>
#include "kfd_priv.h"
#include "kfd_kernel_queue.h"
#include "soc15_ih_clientid.h"

static typeof(amdgpu_ring_commit) *real_commit;
static typeof(amdgpu_fence_process) *process_fences;
static typeof(kq_submit_packet) *real_submit_packet;

static void end_job(struct work_struct *work)
{
	struct engine *engine = container_of(work, struct engine, work.work);
	struct amdgpu_ring *ring = engine->ring;

	*ring->fence_drv.cpu_addr = engine->sequence;
	bus_interrupt(engine->card);
	process_fences(ring);
	drm_dev_put(adev_to_drm(ring->adev));
}

void engines_init(struct card *card)
{
	for (int i = 0; i < AMDGPU_MAX_RINGS; i++) {
		card->engines[i].card = card;
		INIT_DELAYED_WORK(&card->engines[i].work, end_job);
	}
}

/* A job that an earlier binding left must end before its engine takes the new driver's jobs. */
void end_all_jobs(struct card *card)
{
	for (int i = 0; i < AMDGPU_MAX_RINGS; i++)
		flush_delayed_work(&card->engines[i].work);
}

/*
 * From RDNA 3 on, a scheduler in the chip (MES) takes the driver's requests. Each names an address
 * in the driver's write-back page, and then the value to put there when it is done.
 */
static void complete_requests(struct amdgpu_ring *ring)
{
	struct amdgpu_wb *page = &ring->adev->wb;

	for (u64 at = ring->wptr_old; at != ring->wptr; at = (at + 1) & ring->ptr_mask) {
		u64 low = ring->ring[at & ring->buf_mask], high = ring->ring[(at + 1) & ring->buf_mask];
		u64 offset = (high << 32 | low) - page->gpu_addr;

		if (offset < amdgpu_bo_size(page->wb_obj))
			page->wb[offset / 4] = ring->ring[(at + 2) & ring->buf_mask];
	}
}

static void commit(struct amdgpu_ring *ring)
{
	struct card *card = card_of(ring->adev);
	struct engine *engine = &card->engines[ring->idx];
	u32 ms = ring->funcs->type == AMDGPU_RING_TYPE_GFX ? card->controls.job_ms : 0;

	real_commit(ring);
	/* The driver polls these two rings, perhaps with a spinlock held. */
	if (ring->funcs->type == AMDGPU_RING_TYPE_MES) {
		complete_requests(ring);
		return;
	}
	if (ring->funcs->type == AMDGPU_RING_TYPE_KIQ) {
		*ring->fence_drv.cpu_addr = ring->fence_drv.sync_seq;
		return;
	}
	engine->ring = ring;
	engine->sequence = ring->fence_drv.sync_seq;
	drm_dev_get(adev_to_drm(ring->adev));
	if (!queue_delayed_work(system_highpri_wq, &engine->work, msecs_to_jiffies(ms)))
		drm_dev_put(adev_to_drm(ring->adev));
}

static int pass_ring_test(struct amdgpu_ring *ring)
{
	ring->sched.ready = true;
	return 0;
}

/* KFD's scheduler takes each packet at once. */
static int submit_packet(struct kernel_queue *queue)
{
	real_submit_packet(queue);
	*queue->rptr_kernel = queue->pending_wptr;
	return 0;
}

static int succeed(void)
{
	return 0;
}

struct diversion engine_diversions[] = {
	{ "amdgpu_ring_commit", commit, &real_commit },
	{ "amdgpu_fence_process", NULL, &process_fences },
	{ "amdgpu_ring_test_helper", pass_ring_test },
	{ "sdma_v5_2_ring_test_ring", succeed }, /* Linux 6.1 calls it directly. */
	{ "amdgpu_ib_ring_tests", succeed },
	{ "kq_submit_packet", submit_packet, &real_submit_packet },
	{ "amdkfd_fence_wait_timeout", succeed },
	{ "gfx_v12_0_ring_test_ring", succeed, .is_optional = !HAS_RDNA4 },
	{ "amdgpu_mes_self_test", succeed, .is_optional = true },
	{},
};

/* Reports that the process with this address space has touched an unmapped page. */
void raise_page_fault(struct card *card, u32 pasid)
{
	struct amdgpu_ih_ring *ring = &drm_to_adev(pci_get_drvdata(card->pdev))->irq.ih;
	u32 vmid = 8, page = 0x200000;
	u32 entry[8] = { vmid << 24 | SOC15_IH_CLIENTID_UTCL2, 0, 0, pasid, page };

	memcpy((u8 *)ring->ring + ring->rptr, entry, sizeof(entry));
	*ring->wptr_cpu = (ring->rptr + sizeof(entry)) & ring->ptr_mask;
	bus_interrupt(card);
}
