/* Stands in for Windows's device tree. A device is an adapter's number and a level above it. */
#define _CFGMGR32_
#define _SETUPAPI_
#include <windows.h>
#include <initguid.h>
#include <cfgmgr32.h>
#include <devpkey.h>
#include <devguid.h>
#include <pciprop.h>

#include "scene.h"

enum { LEVELS = 16, ID_LENGTH = 48 };

CONFIGRET WINAPI CM_Get_Device_ID_ListW(PCWSTR filter, PWCHAR list, ULONG room, ULONG flags) {
    enter("cfgmgr32 list");
    GUID class;
    if (flags != (CM_GETIDLIST_FILTER_CLASS | CM_GETIDLIST_FILTER_PRESENT)) return CR_INVALID_FLAG;
    if (IIDFromString(filter, &class) || !IsEqualGUID(&class, &GUID_DEVCLASS_DISPLAY)) return CR_FAILURE;
    each_adapter(a) {
        if (room <= ID_LENGTH) return CR_BUFFER_SMALL;
        char id[ID_LENGTH];
        sprintf(id, find(a, "tree.0.id") ? "PCI\\VEN_0000\\%d" : "ROOT\\DISPLAY\\%d", a);
        list += widen(list, id) + 1;
        room -= ID_LENGTH;
    }
    *list = 0;
    return CR_SUCCESS;
}

CONFIGRET WINAPI CM_Locate_DevNodeW(PDEVINST device, DEVINSTID_W id, ULONG flags) {
    *device = (_wtoi(wcsrchr(id, '\\') + 1) + 1) * LEVELS;
    return flags ? CR_INVALID_FLAG : CR_SUCCESS;
}

CONFIGRET WINAPI CM_Get_Parent(PDEVINST parent, DEVINST device, ULONG flags) {
    *parent = device + 1;
    return flags ? CR_INVALID_FLAG : CR_SUCCESS;
}

/* A GPU's children are its driver's software components, and then its monitors. */
static ULONG list_children(int a, uint16_t *list) {
    static const char *const components[] = {"AMDOCL", "AMDUWP", "AMDWIN", "AMDFDANS", "AMDOGL", "AMDVLK"};
    uint16_t *end = list;
    char id[100];
    for (size_t child = 0; child < ARRAYSIZE(components) + number(a, "displays"); child++) {
        if (child < ARRAYSIZE(components)) sprintf(id, "SWD\\DRIVERENUM\\%s&7&3675a230&0", components[child]);
        else sprintf(id, "DISPLAY\\DELA262\\7&3675a230&0&UID%d", 256 + (int)child);
        end += widen(end, id) + 1;
    }
    *end++ = 0;
    return 2 * (end - list);
}

CONFIGRET WINAPI CM_Get_DevNode_PropertyW(DEVINST device, const DEVPROPKEY *key, DEVPROPTYPE *type,
                                          PBYTE out, PULONG size, ULONG flags) {
    enter("cfgmgr32 property");
    int a = device / LEVELS - 1, level = device % LEVELS;
    if (flags || !find(a, "tree.%d.id", level)) return CR_NO_SUCH_DEVNODE;
#define IS(name) !memcmp(key, &name, sizeof *key)
    if (IS(DEVPKEY_Device_Children) && level == 0) {
        uint16_t list[1000];
        ULONG room = *size;
        *type = DEVPROP_TYPE_STRING_LIST;
        *size = list_children(a, list);
        if (room < *size) return CR_BUFFER_SMALL;
        memcpy(out, list, *size);
        return CR_SUCCESS;
    }
    if (*size < 400) return CR_BUFFER_SMALL;
    if (IS(DEVPKEY_Device_HardwareIds)) {
        *type = DEVPROP_TYPE_STRING_LIST;
        *size = 2 * widen((uint16_t *)out, find(a, "tree.%d.id", level)) + 2;
        return CR_SUCCESS;
    }
    if (IS(DEVPKEY_Device_PowerData)) {
        CM_POWER_DATA data = {
            .PD_Size = sizeof data,
            .PD_MostRecentPowerState = is_asleep(a) ? PowerDeviceD3 : PowerDeviceD0,
        };
        *type = DEVPROP_TYPE_BINARY;
        memcpy(out, &data, *size = sizeof data);
        return CR_SUCCESS;
    }
    ULONG value;
    if (IS(DEVPKEY_Device_BusNumber)) value = number(a, "bus");
    else if (IS(DEVPKEY_Device_Address)) value = number(a, "slot") << 16 | number(a, "function");
    else if (IS(DEVPKEY_PciDevice_CurrentLinkSpeed)) value = number(a, "tree.%d.link.0", level);
    else if (IS(DEVPKEY_PciDevice_CurrentLinkWidth)) value = number(a, "tree.%d.link.1", level);
    else if (IS(DEVPKEY_PciDevice_MaxLinkSpeed)) value = number(a, "tree.%d.max_link.0", level);
    else if (IS(DEVPKEY_PciDevice_MaxLinkWidth)) value = number(a, "tree.%d.max_link.1", level);
    else return CR_NO_SUCH_VALUE;
    *type = DEVPROP_TYPE_UINT32;
    memcpy(out, &value, *size = sizeof value);
    return CR_SUCCESS;
}
