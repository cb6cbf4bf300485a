/* The parts of AMD's adl_sdk.h that the stand-in uses. No package registry has that header.
 * With VENDOR_HEADERS, the stand-in is compiled from it instead. */
#ifdef VENDOR_HEADERS
#include VENDOR_HEADERS
#else
enum {
    ADL_OK = 0,
    ADL_ERR = -1,
    ADL_ERR_INVALID_PARAM = -3,
    ADL_ERR_INVALID_PARAM_SIZE = -4,
    ADL_ERR_INVALID_ADL_IDX = -5,
    ADL_ERR_NOT_SUPPORTED = -8,
    ADL_ERR_INVALID_POWER_STATE = -25,
    ADL_ERR_SERVER_BUSY = -26,
};
typedef enum { ADL_THREADING_UNLOCKED, ADL_THREADING_LOCKED } ADLThreadingModel;
typedef void *ADL_CONTEXT_HANDLE, *(*ADL_MAIN_MALLOC_CALLBACK)(int);
typedef unsigned ADL_D3DKMT_HANDLE;
typedef struct {
    int iSize, iAdapterIndex;
    char strUDID[256];
    int iBusNumber, iDeviceNumber, iFunctionNumber, iVendorID;
    char names[2][256];
    int iPresent, iExist;
    char paths[3][256];
    int iOSDisplayIndex;
} AdapterInfo;

enum {
    PMLOG_CLK_GFXCLK = 1, PMLOG_CLK_MEMCLK = 2, PMLOG_TEMPERATURE_EDGE = 8, PMLOG_TEMPERATURE_MEM = 9,
    PMLOG_FAN_RPM = 14, PMLOG_FAN_PERCENTAGE = 15, PMLOG_INFO_ACTIVITY_GFX = 19,
    PMLOG_INFO_ACTIVITY_MEM = 20, PMLOG_ASIC_POWER = 23, PMLOG_TEMPERATURE_HOTSPOT = 27,
    PMLOG_TEMPERATURE_GFX = 28, PMLOG_TEMPERATURE_SOC = 29, PMLOG_GFX_POWER = 30,
    PMLOG_BOARD_POWER = 73,
};
typedef struct { int size; struct { int supported, value; } sensors[256]; } ADLPMLogDataOutput;
typedef struct { int SensorLimits[256][2]; } ADLPMLogSensorLimits;
typedef struct { unsigned short usSensors[256]; int unused[16]; } ADLPMLogSupportInfo;
typedef struct { unsigned short usSensors[256]; unsigned long ulSampleRate; int unused[15]; } ADLPMLogStartInput;
typedef struct { void *pLoggingAddress; int unused[14]; } ADLPMLogStartOutput;
typedef struct {
    unsigned ulVersion, ulActiveSampleRate;
    unsigned long long ulLastUpdated;
    unsigned ulValues[256][2], unused[256];
} ADLPMLogData;

enum { ADL_DL_FANCTRL_SPEED_TYPE_PERCENT = 1, ADL_DL_FANCTRL_SPEED_TYPE_RPM = 2 };
typedef enum { ODN_GPU_TOTAL_POWER } ADLODNCurrentPowerType;
typedef struct { int iSize, iSpeedType, iFanSpeed, iFlags; } ADLFanSpeedValue;
typedef struct { int iSize, iEngineClock, iMemoryClock, iVddc, iActivityPercent, unused[5]; } ADLPMActivity;
#endif
