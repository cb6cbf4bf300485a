/* Stands in for AMD's Display Library, as its manual and samples and LibreHardwareMonitor's code and
 * bug reports describe it. What a sleeping card or a restarted driver answers is assumed. */
#include <windows.h>

#include "adl.h"
#include "scene.h"

/* Every adapter is listed, whoever made it, and once for each of three outputs. */
enum { ROWS = 3, MOST_ADAPTERS = 16, MOST_DEVICES = 1000 };

#define SENSOR(name) {PMLOG_##name, "adl." #name}
/* A log is not in the order of the sensors' numbers. */
static const struct { int id; const char *key; } sensors[] = {
    SENSOR(CLK_MEMCLK), SENSOR(CLK_GFXCLK), SENSOR(INFO_ACTIVITY_GFX), SENSOR(INFO_ACTIVITY_MEM),
    SENSOR(TEMPERATURE_EDGE), SENSOR(TEMPERATURE_HOTSPOT), SENSOR(TEMPERATURE_MEM), SENSOR(TEMPERATURE_GFX),
    SENSOR(TEMPERATURE_SOC), SENSOR(FAN_RPM), SENSOR(FAN_PERCENTAGE), SENSOR(BOARD_POWER), SENSOR(ASIC_POWER),
    SENSOR(GFX_POWER),
};
#define each_sensor(s, a) for (size_t s = 0; s < ARRAYSIZE(sensors); s++) if (find(a, sensors[s].key))

/* Contexts and devices are never freed, so that a use after the end can be told. */
struct context { int is_destroyed; uint64_t luids[MOST_ADAPTERS]; };

/* A restart of the driver gives its adapter a new LUID, and kills every context. */
static int is_alive(const struct context *context) {
    if (context->is_destroyed) abort();
    each_adapter(a) if (context->luids[a] != number(a, "luid")) return 0;
    return 1;
}

/* The status of a call for a row, where the call is of the family `calls`. */
static int check(const struct context *context, int row, const char *calls) {
    int a = row / ROWS;
    if (!is_alive(context)) return ADL_ERR;
    if (row < 0 || number(a, "vendor") != 0x1002) return ADL_ERR_INVALID_ADL_IDX;
    if (row % ROWS < (int)number(a, "refusing_rows")) return ADL_ERR_NOT_SUPPORTED;
    int count = 0;
    each_sensor(s, a) count++;
    if (!count || !find(a, "adl_calls.%s", calls))
        return strcmp(calls, "overdrive") ? ADL_ERR_NOT_SUPPORTED : ADL_ERR_INVALID_ADL_IDX;
    return ADL_OK;
}

/* Starts a call that reads the card `a`. */
#define READ(name, calls)                     \
    int a = row / ROWS;                       \
    enter("adl " name " %d", a);              \
    int status = check(context, row, calls);  \
    if (status != ADL_OK) return status;      \
    if (!touch(a)) return ADL_ERR_INVALID_POWER_STATE

int ADL2_Main_ControlX2_Create(ADL_MAIN_MALLOC_CALLBACK allocate, int only_present,
                               ADL_CONTEXT_HANDLE *out, ADLThreadingModel threading) {
    enter("adl create");
    if (!allocate || !allocate(16) || !only_present || threading != ADL_THREADING_LOCKED) return ADL_ERR;
    each_adapter(a) if (number(a, "library_busy")) return ADL_ERR_SERVER_BUSY;
    struct context *context = *out = calloc(1, sizeof *context);
    each_adapter(a) {
        context->luids[a] = number(a, "luid");
        if (number(a, "vendor") == 0x1002) touch(a);
    }
    return ADL_OK;
}

int ADL2_Main_Control_Destroy(struct context *context) {
    enter("adl destroy");
    if (context->is_destroyed++) abort();
    return ADL_OK;
}

int ADL2_Adapter_NumberOfAdapters_Get(struct context *context, int *count) {
    enter("adl count");
    *count = 0;
    each_adapter(a) *count += ROWS;
    return is_alive(context) ? ADL_OK : ADL_ERR;
}

int ADL2_Adapter_AdapterInfo_Get(struct context *context, AdapterInfo *rows, int size) {
    int count;
    if (ADL2_Adapter_NumberOfAdapters_Get(context, &count)) return ADL_ERR;
    if (size != count * (int)sizeof *rows) return ADL_ERR_INVALID_PARAM_SIZE;
    for (int row = 0; row < count; row++) {
        rows[row] = (AdapterInfo){
            .iSize = sizeof *rows,
            .iAdapterIndex = row,
            .iBusNumber = number(row / ROWS, "bus"),
            .iDeviceNumber = number(row / ROWS, "slot"),
            .iFunctionNumber = number(row / ROWS, "function"),
            .iVendorID = -1002,
        };
    }
    return ADL_OK;
}

/* The deprecated query. Where it jumps, it gives a moment's figures, far from the mean. */
int ADL2_New_QueryPMLogData_Get(struct context *context, int row, ADLPMLogDataOutput *out) {
    READ("query", "query");
    *out = (ADLPMLogDataOutput){.size = sizeof *out};
    each_sensor(s, a) {
        out->sensors[sensors[s].id].supported = 1;
        out->sensors[sensors[s].id].value = number(a, sensors[s].key);
    }
    if (number(a, "query_jumps")) {
        static LONG calls[MOST_ADAPTERS];
        int is_high = InterlockedIncrement(&calls[a]) % 2;
        out->sensors[PMLOG_INFO_ACTIVITY_GFX].value = is_high ? 100 : 0;
        out->sensors[PMLOG_INFO_ACTIVITY_MEM].value = is_high ? 100 : 0;
        out->sensors[PMLOG_BOARD_POWER].value = is_high ? 150 : 60;
        out->sensors[PMLOG_CLK_GFXCLK].value = is_high ? 3100 : 30;
    }
    return ADL_OK;
}

/* Each sensor's lowest and highest value. No real answer is known, so the figure is made up. */
int ADL2_Adapter_PMLog_SensorLimits_Get(struct context *context, int row, ADLPMLogSensorLimits *out) {
    READ("ranges", "log");
    *out = (ADLPMLogSensorLimits){0};
    each_sensor(s, a) out->SensorLimits[sensors[s].id][1] = 500;
    return ADL_OK;
}

/* The sampled log. A thread plays the driver, which writes to its own view of the program's page. */

struct log {
    struct context *context;
    int adapter;
    uint64_t resets;
    ADLPMLogStartInput asked;
    ADLPMLogData *page, *programs_view;
    HANDLE stopped;
};
static struct device { struct context *context; int adapter; struct log *log; } devices[MOST_DEVICES];
static LONG device_count;

static DWORD period(const struct log *log) {
    return max(log->asked.ulSampleRate, number(log->adapter, "log_milliseconds"));
}

static void sample(const struct log *log) {
    int a = log->adapter, row = 0;
    each_sensor(s, a) for (const unsigned short *id = log->asked.usSensors; *id; id++) {
        if (*id != sensors[s].id) continue;
        log->page->ulValues[row][0] = *id;
        log->page->ulValues[row++][1] = number(a, sensors[s].key);
    }
    log->page->ulValues[row][0] = 0;
    log->page->ulActiveSampleRate = period(log);
    /* The clock's time zone is not documented. This one is nine hours ahead. */
    FILETIME now;
    GetSystemTimeAsFileTime(&now);
    uint64_t ticks = (uint64_t)now.dwHighDateTime << 32 | now.dwLowDateTime;
    __atomic_store_n(&log->page->ulLastUpdated, ticks + 9 * 3600 * 10000000ull, __ATOMIC_RELEASE);
}

static DWORD WINAPI keep_sampling(void *argument) {
    const struct log *log = argument;
    int a = log->adapter;
    read_scene();
    while (WaitForSingleObject(log->stopped, period(log)) == WAIT_TIMEOUT) {
        read_scene();
        if (log->context->luids[a] != number(a, "luid") || log->resets != number(a, "resets")) break;
        if (!number(a, "resetting") && touch(a)) sample(log);
    }
    return 0;
}

/* A handle is good only in the context that made it. */
static struct device *device_of(struct context *context, ADL_D3DKMT_HANDLE handle) {
    if (context->is_destroyed || handle >= MOST_DEVICES || devices[handle].context != context) abort();
    return &devices[handle];
}

int ADL2_Adapter_PMLog_Support_Get(struct context *context, int row, ADLPMLogSupportInfo *out) {
    READ("support", "log");
    *out = (ADLPMLogSupportInfo){0};
    int count = 0;
    each_sensor(s, a) out->usSensors[count++] = sensors[s].id;
    return ADL_OK;
}

/* This makes a Direct3D device, which any card allows. */
int ADL2_Device_PMLog_Device_Create(struct context *context, int row, ADL_D3DKMT_HANDLE *out) {
    int a = row / ROWS;
    enter("adl device %d", a);
    if (!is_alive(context)) return ADL_ERR;
    if (row < 0 || number(a, "vendor") != 0x1002) return ADL_ERR_INVALID_ADL_IDX;
    if ((*out = InterlockedIncrement(&device_count)) >= MOST_DEVICES) abort();
    devices[*out] = (struct device){context, a, NULL};
    wake(a);
    note("made device %d", a);
    return ADL_OK;
}

int ADL2_Device_PMLog_Device_Destroy(struct context *context, ADL_D3DKMT_HANDLE handle) {
    struct device *device = device_of(context, handle);
    enter("ended device %d", device->adapter);
    device->context = NULL;
    return is_alive(context) ? ADL_OK : ADL_ERR;
}

int ADL2_Adapter_PMLog_Start(struct context *context, int row, ADLPMLogStartInput *input,
                             ADLPMLogStartOutput *out, ADL_D3DKMT_HANDLE handle) {
    READ("start", "log");
    struct device *device = device_of(context, handle);
    if (device->adapter != a || device->log || !input->ulSampleRate || input->usSensors[255])
        return ADL_ERR_INVALID_PARAM;
    for (const unsigned short *id = input->usSensors; *id; id++) {
        int is_supported = 0;
        each_sensor(s, a) is_supported |= *id == sensors[s].id;
        if (!is_supported) return ADL_ERR_INVALID_PARAM;
    }
    HANDLE memory = CreateFileMappingA(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE, 0, sizeof(ADLPMLogData), NULL);
    struct log *log = device->log = malloc(sizeof *log);
    *log = (struct log){
        .context = context,
        .adapter = a,
        .resets = number(a, "resets"),
        .asked = *input,
        .page = MapViewOfFile(memory, FILE_MAP_WRITE, 0, 0, 0),
        .programs_view = MapViewOfFile(memory, FILE_MAP_READ, 0, 0, 0),
        .stopped = CreateEventA(NULL, TRUE, FALSE, NULL),
    };
    CloseHandle(memory);
    if (number(a, "log_starts_full")) sample(log);
    CloseHandle(CreateThread(NULL, 0, keep_sampling, log, 0, NULL));
    *out = (ADLPMLogStartOutput){.pLoggingAddress = log->programs_view};
    note("made log %d", a);
    return ADL_OK;
}

int ADL2_Adapter_PMLog_Stop(struct context *context, int row, ADL_D3DKMT_HANDLE handle) {
    struct device *device = device_of(context, handle);
    if (device->adapter != row / ROWS || !device->log) return ADL_ERR_INVALID_PARAM;
    enter("ended log %d", device->adapter);
    SetEvent(device->log->stopped);
    UnmapViewOfFile(device->log->programs_view);
    device->log = NULL;
    return is_alive(context) ? ADL_OK : ADL_ERR;
}

/* Overdrive 5, 6 and N, for Polaris and Vega. */

int ADL2_Overdrive5_FanSpeed_Get(struct context *context, int row, int controller, ADLFanSpeedValue *out) {
    READ("overdrive", "overdrive");
    int is_rpm = out->iSpeedType == ADL_DL_FANCTRL_SPEED_TYPE_RPM;
    if (controller || (!is_rpm && out->iSpeedType != ADL_DL_FANCTRL_SPEED_TYPE_PERCENT)) return ADL_ERR_INVALID_PARAM;
    const char *speed = find(a, is_rpm ? "adl.FAN_RPM" : "adl.FAN_PERCENTAGE");
    if (!speed) return ADL_ERR_NOT_SUPPORTED;
    out->iFanSpeed = to_number(speed);
    return ADL_OK;
}

/* Clocks are in units of 10 kHz. The load is nonsense, as on Raven. */
int ADL2_Overdrive5_CurrentActivity_Get(struct context *context, int row, ADLPMActivity *out) {
    READ("overdrive", "overdrive");
    *out = (ADLPMActivity){
        .iSize = sizeof *out,
        .iEngineClock = number(a, "adl.CLK_GFXCLK") * 100,
        .iMemoryClock = number(a, "adl.CLK_MEMCLK") * 100,
        .iActivityPercent = 1600,
    };
    return ADL_OK;
}

int ADL2_Overdrive6_CurrentPower_Get(struct context *context, int row, ADLODNCurrentPowerType type, int *out) {
    READ("overdrive", "overdrive");
    if (type != ODN_GPU_TOTAL_POWER || !find(a, "adl.ASIC_POWER")) return ADL_ERR_NOT_SUPPORTED;
    *out = number(a, "adl.ASIC_POWER") * 256;
    return ADL_OK;
}

/* Only the edge is in millidegrees. A sensor that the card lacks succeeds, with 54000. */
int ADL2_OverdriveN_Temperature_Get(struct context *context, int row, int type, int *out) {
    READ("overdrive", "overdrive");
    enum { EDGE = 1, MEMORY = 2, HOT_SPOT = 7 };
    const char *degrees = NULL;
    if (type == MEMORY) degrees = find(a, "adl.TEMPERATURE_MEM");
    if (type == HOT_SPOT) degrees = find(a, "adl.TEMPERATURE_HOTSPOT");
    *out = type == EDGE ? number(a, "adl.TEMPERATURE_EDGE") * 1000 : degrees ? to_number(degrees) : 54000;
    return ADL_OK;
}
