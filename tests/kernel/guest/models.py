"""The figures that ../chip gives each model. Scenes take what they expect from here."""

from dataclasses import dataclass

# For the control `refuse`.
ANY_MESSAGE = 0xFFFF
CARD_MESSAGES = {
    "EnableAllSmuFeatures": 0x06,
    "TransferTableSmu2Dram": 0x12,
    "TransferTableDram2Smu": 0x13,
    "SetSoftMinByFreq": 0x19,
    "SetSoftMaxByFreq": 0x1A,
    "SetPptLimit": 0x32,
}


@dataclass(frozen=True)
class Model:
    id: str
    name: str
    device: int
    vram_mib: int
    idle_watts: int
    # The default power limit, which is also the draw at full load.
    watts: int
    # The graphics and memory clocks in MHz, idle and under load.
    gfx: tuple[int, int]
    mem: tuple[int, int]
    # Numbers of the firmware's messages, for the control `refuse`.
    messages: dict[str, int]
    is_apu: bool = False
    has_fan: bool = True

    def watts_at(self, load: int) -> int:
        return self.idle_watts + (self.watts - self.idle_watts) * load // 100

    def shows(self, load: int, celsius: int = 41) -> dict[str, object]:
        """What `poll` is to give for a chip that is awake, and that nobody has tuned."""
        return {
            "load": load,
            "celsius": celsius,
            "watts": self.watts_at(load),
            "limit": "NotSupported" if self.is_apu else self.watts,
            "gfx": self.gfx[load > 0],
            "mem": self.mem[load > 0],
            "fan": 25 if self.has_fan else "NotSupported",
        }

    def __str__(self) -> str:
        return self.id


RX_6900_XT = Model(
    id="rx6900xt",
    name="AMD Radeon RX 6900 XT",
    device=0x73BF,
    vram_mib=16368,
    idle_watts=9,
    watts=289,
    gfx=(500, 2499),
    mem=(96, 1000),
    messages=CARD_MESSAGES,
)

RX_7900_XTX = Model(
    id="rx7900xtx",
    name="AMD Radeon RX 7900 XTX",
    device=0x744C,
    vram_mib=24560,
    idle_watts=20,
    watts=290,
    gfx=(500, 2735),
    mem=(96, 1249),
    messages=CARD_MESSAGES,
)

RX_9070_XT = Model(
    id="rx9070xt",
    name="AMD Radeon RX 9070 XT",
    device=0x7550,
    vram_mib=16304,
    idle_watts=14,
    watts=304,
    gfx=(500, 2970),
    mem=(96, 1258),
    messages=CARD_MESSAGES,
)

RADEON_680M = Model(
    id="radeon680m",
    name="AMD Radeon 680M",
    device=0x1681,
    vram_mib=256,
    idle_watts=5,
    watts=25,
    gfx=(200, 2200),
    mem=(2400, 2400),
    messages={"TransferTableSmu2Dram": 0x0F},
    is_apu=True,
    has_fan=False,
)

# It cannot draw and never sleeps, so it is in neither of the lists below.
MI210 = Model(
    id="mi210",
    name="AMD Instinct MI210",
    device=0x740F,
    vram_mib=65520,
    idle_watts=42,
    watts=300,
    gfx=(500, 1700),
    mem=(400, 1600),
    messages={"TransferTableSmu2Dram": 0x13, "SetPptLimit": 0x22},
    has_fan=False,
)

CARDS = [RX_6900_XT, RX_7900_XTX, RX_9070_XT]
MODELS = [*CARDS, RADEON_680M]
