"""Which GPUs are listed, and in which order: HIP's, as far as that can be told."""

from dataclasses import replace

from testbed import wddm

APU, XTX, XT = "AMD Radeon(TM) Graphics", "AMD Radeon RX 7900 XTX", "AMD Radeon RX 9070 XT"
ARC = "Intel(R) Arc(TM) A750 Graphics"


def two_cards():
    return [wddm.rx_7900_xtx(), wddm.radeon_card(XT, 0x7550, 12)]


def test_gpu_0_is_the_card_and_not_a_ryzens_small_gpu(host):
    """WSL2's HIP never has the small one. On Windows TheRock's build has it first, and AMD's not."""
    nvml = host.start()
    assert nvml.names() == [XTX]
    for variable in ("HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"):
        assert nvml.init_again(**{variable: "0"}).names() == [XTX], variable
    if host.is_windows:
        # Whoever sets these has a build that lists both. Clients apply the second themselves.
        assert nvml.init_again(HIP_VISIBLE_DEVICES="1").names() == [XTX]
        assert nvml.init_again(CUDA_VISIBLE_DEVICES="1").names()[1] == XTX
    assert nvml.init_again(OMNIVML_DEVICES="all").names() == [XTX, APU]

    # Nor does today's HIP have Polaris.
    host.show([replace(wddm.generations()[0], bus=1), wddm.rx_7900_xtx()])
    assert nvml.init_again().names() == [XTX]
    host.show([wddm.integrated_radeon()])
    assert nvml.init_again().names() == [APU]
    host.show([wddm.integrated_radeon(), wddm.intel_pair()[0]])
    assert nvml.init_again().names() == ([APU, ARC] if host.is_windows else [ARC, APU])


def test_only_real_gpus_of_these_vendors_are_listed(host):
    xtx = wddm.rx_7900_xtx()
    host.show(
        [
            replace(xtx, luid=1, bus=4, name="Remote display", flags={"indirect"}),
            replace(xtx, luid=2, bus=5, name="Software", flags={"software"}),
            replace(xtx, luid=3, bus=6, name="Display only", flags={"display-only"}),
            replace(xtx, luid=4, bus=7, name="Adreno", vendor=0x5143),
            replace(xtx, name="Radeon\xae, 1", flags={"hybrid-integrated"}),
            replace(xtx, luid=5, name="The same again"),
        ]
    )
    nvml = host.start_with_all()
    (name,) = nvml.names()
    assert name.startswith("Radeon\xae") and "," not in name
    # Windows calls it integrated.
    assert nvml.get("MemoryInfo", gpu=0)["total"] > xtx.dedicated
    host.show([wddm.basic_render_driver()])
    assert nvml("(Shutdown(), Init())") == "Driver Not Loaded"


def test_visibility(host):
    """PAL's list only hides, and ROCr's reorders too."""
    host.show(two_cards())
    nvml = host.start()
    for variables, on_windows, in_wsl in [
        ({"HIP_VISIBLE_DEVICES": "1"}, [XT], [XT]),
        ({"HIP_VISIBLE_DEVICES": "1,0"}, [XTX, XT], [XT, XTX]),
        ({"HIP_VISIBLE_DEVICES": "1,x,0"}, [XT], [XT]),
        ({"HIP_VISIBLE_DEVICES": "2,0"}, [], []),
        ({"ROCR_VISIBLE_DEVICES": "1"}, [XTX, XT], [XT]),
        # Clients apply this one themselves, and must come to HIP's first device.
        ({"CUDA_VISIBLE_DEVICES": "1"}, [XTX, XT], [XTX, XT]),
        ({"CUDA_VISIBLE_DEVICES": "1,0"}, [XT, XTX], [XTX, XT]),
        ({"CUDA_VISIBLE_DEVICES": "0", "HIP_VISIBLE_DEVICES": "1"}, [XT, XTX], [XT, XTX]),
    ]:
        expected = on_windows if host.is_windows else in_wsl
        assert nvml.init_again(**variables).names() == expected, variables

    if host.is_windows:
        # PAL spells the domain, bus, device and function in four decimal digits each.
        assert nvml.init_again(HIP_VISIBLE_DEVICES="GPU-0000001200000000").names() == [XT]

    # The driver's own UUID cannot be read, so any may be that of a lone GPU.
    host.show([wddm.rx_7900_xtx()])
    for variable in ("HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"):
        assert nvml.init_again(**{variable: "GPU-5f1e2d3c4b5a6978"}).names() == [XTX], variable


def test_the_zero_uuid_of_zludas_fork_names_cudas_gpu(host):
    look_up = "DeviceGetName(DeviceGetHandleByUUID('GPU-00000000-0000-0000-0000-000000000000'))"
    host.show(two_cards())
    nvml = host.start()
    # The fork gives every GPU that UUID.
    assert nvml(look_up) == "Not Found"
    assert nvml.init_again(HIP_VISIBLE_DEVICES="1")(look_up) == XT
    assert nvml.init_again(CUDA_VISIBLE_DEVICES="1")(look_up) == XT
