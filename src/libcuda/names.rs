//! Written by tools/refresh_cuda_functions.py.

// A base name has the release that brought the function, such as 12000 for CUDA 12.0.
exports! {
    cuArray3DCreate=2000 cuArray3DCreate_v2 cuArray3DGetDescriptor=2000 cuArray3DGetDescriptor_v2
    cuArrayCreate=2000 cuArrayCreate_v2 cuArrayDestroy=2000 cuArrayGetDescriptor=2000
    cuArrayGetDescriptor_v2 cuArrayGetMemoryRequirements=11060 cuArrayGetPlane=11020
    cuArrayGetSparseProperties=11010 cuCheckpointOperationComplete=13040
    cuCheckpointProcessCheckpoint=12080 cuCheckpointProcessGetRestoreThreadId=12080
    cuCheckpointProcessGetState=12080 cuCheckpointProcessLock=12080 cuCheckpointProcessRestore=12080
    cuCheckpointProcessUnlock=12080 cuCoredumpDeregisterCompleteCallback=13020
    cuCoredumpDeregisterStartCallback=13020 cuCoredumpGetAttribute=12010
    cuCoredumpGetAttributeGlobal=12010 cuCoredumpRegisterCompleteCallback=13020
    cuCoredumpRegisterStartCallback=13020 cuCoredumpSetAttribute=12010
    cuCoredumpSetAttributeGlobal=12010 cuCtxAttach=2000 cuCtxCreate=2000 cuCtxCreate_v2
    cuCtxCreate_v3 cuCtxCreate_v4 cuCtxDestroy=2000 cuCtxDestroy_v2 cuCtxDetach=2000
    cuCtxDisablePeerAccess=4000 cuCtxEnablePeerAccess=4000 cuCtxFromGreenCtx=12040
    cuCtxGetApiVersion=3020 cuCtxGetCacheConfig=3020 cuCtxGetCurrent=4000 cuCtxGetDevResource=12040
    cuCtxGetDevice=2000 cuCtxGetDevice_v2 cuCtxGetExecAffinity=11040 cuCtxGetFlags=7000
    cuCtxGetId=12000 cuCtxGetLimit=3010 cuCtxGetSharedMemConfig=4020
    cuCtxGetStreamPriorityRange=5050 cuCtxPopCurrent=2000 cuCtxPopCurrent_v2 cuCtxPushCurrent=2000
    cuCtxPushCurrent_v2 cuCtxRecordEvent=12050 cuCtxResetPersistingL2Cache=11000
    cuCtxSetCacheConfig=3020 cuCtxSetCurrent=4000 cuCtxSetFlags=12010 cuCtxSetLimit=3010
    cuCtxSetSharedMemConfig=4020 cuCtxSynchronize=2000 cuCtxSynchronize_v2 cuCtxWaitEvent=12050
    cuDestroyExternalMemory=10000 cuDestroyExternalSemaphore=10000 cuDevResourceGenerateDesc=12040
    cuDevSmResourceSplit=13010 cuDevSmResourceSplitByCount=12040 cuDeviceCanAccessPeer=4000
    cuDeviceComputeCapability=2000 cuDeviceGet=2000 cuDeviceGetAttribute=2000
    cuDeviceGetByPCIBusId=4010 cuDeviceGetCliqueCount=13040 cuDeviceGetCliqueInfo=13040
    cuDeviceGetCount=2000 cuDeviceGetDefaultMemPool=11020 cuDeviceGetDevResource=12040
    cuDeviceGetExecAffinitySupport=11040 cuDeviceGetFabricClusterUuid=13040
    cuDeviceGetGraphMemAttribute=11040 cuDeviceGetHostAtomicCapabilities=13000 cuDeviceGetLuid=10000
    cuDeviceGetMemPool=11020 cuDeviceGetName=2000 cuDeviceGetNvSciSyncAttributes=10020
    cuDeviceGetP2PAtomicCapabilities=13000 cuDeviceGetP2PAttribute=8000 cuDeviceGetPCIBusId=4010
    cuDeviceGetProperties=2000 cuDeviceGetTexture1DLinearMaxWidth=11010 cuDeviceGetUuid=9020
    cuDeviceGetUuid_v2 cuDeviceGraphMemTrim=11040 cuDevicePrimaryCtxGetState=7000
    cuDevicePrimaryCtxRelease=7000 cuDevicePrimaryCtxRelease_v2 cuDevicePrimaryCtxReset=7000
    cuDevicePrimaryCtxReset_v2 cuDevicePrimaryCtxRetain=7000 cuDevicePrimaryCtxSetFlags=7000
    cuDevicePrimaryCtxSetFlags_v2 cuDeviceRegisterAsyncNotification=12040
    cuDeviceSetGraphMemAttribute=11040 cuDeviceSetMemPool=11020 cuDeviceTotalMem=2000
    cuDeviceTotalMem_v2 cuDeviceUnregisterAsyncNotification=12040 cuDriverGetGpuCodeIsaVersion
    cuDriverGetVersion=2020 cuEGLStreamConsumerAcquireFrame=7000 cuEGLStreamConsumerConnect=7000
    cuEGLStreamConsumerConnectWithFlags=8000 cuEGLStreamConsumerDisconnect=7000
    cuEGLStreamConsumerReleaseFrame=7000 cuEGLStreamProducerConnect=7000
    cuEGLStreamProducerDisconnect=7000 cuEGLStreamProducerPresentFrame=7000
    cuEGLStreamProducerReturnFrame=7000 cuEventCreate=2000 cuEventDestroy=2000 cuEventDestroy_v2
    cuEventElapsedTime=2000 cuEventElapsedTime_v2 cuEventQuery=2000 cuEventRecord=2000
    cuEventRecordWithFlags=11010 cuEventRecordWithFlags_ptsz cuEventRecord_ptsz
    cuEventSynchronize=2000 cuExternalMemoryGetMappedBuffer=10000
    cuExternalMemoryGetMappedMipmappedArray=10000 cuFabricCpyBatchAsync=13050
    cuFabricCpyBatchAsync_ptsz cuFlushGPUDirectRDMAWrites=11030 cuFuncGetAttribute=2020
    cuFuncGetModule=11000 cuFuncGetName=12030 cuFuncGetParamCount=13020 cuFuncGetParamInfo=12040
    cuFuncIsLoaded=12040 cuFuncLoad=12040 cuFuncSetAttribute=9000 cuFuncSetBlockShape=2000
    cuFuncSetCacheConfig=3000 cuFuncSetSharedMemConfig=4020 cuFuncSetSharedSize=2000
    cuGLCtxCreate=2000 cuGLCtxCreate_v2 cuGLGetDevices=4010 cuGLGetDevices_v2 cuGLInit=2000
    cuGLMapBufferObject=2000 cuGLMapBufferObjectAsync=2030 cuGLMapBufferObjectAsync_v2
    cuGLMapBufferObjectAsync_v2_ptsz cuGLMapBufferObject_v2 cuGLMapBufferObject_v2_ptds
    cuGLRegisterBufferObject=2000 cuGLSetBufferObjectMapFlags=2030 cuGLUnmapBufferObject=2000
    cuGLUnmapBufferObjectAsync=2030 cuGLUnregisterBufferObject=2000 cuGetErrorName=6000
    cuGetErrorString=6000 cuGetExportTable=3000 cuGetProcAddress=11030 cuGetProcAddress_v2
    cuGraphAddBatchMemOpNode=11070 cuGraphAddChildGraphNode=10000 cuGraphAddDependencies=10000
    cuGraphAddDependencies_v2 cuGraphAddEmptyNode=10000 cuGraphAddEventRecordNode=11010
    cuGraphAddEventWaitNode=11010 cuGraphAddExternalSemaphoresSignalNode=11020
    cuGraphAddExternalSemaphoresWaitNode=11020 cuGraphAddHostNode=10000 cuGraphAddKernelNode=10000
    cuGraphAddKernelNode_v2 cuGraphAddMemAllocNode=11040 cuGraphAddMemFreeNode=11040
    cuGraphAddMemcpyNode=10000 cuGraphAddMemsetNode=10000 cuGraphAddNode=12020 cuGraphAddNode_v2
    cuGraphAddNode_v3 cuGraphBatchMemOpNodeGetParams=11070 cuGraphBatchMemOpNodeSetParams=11070
    cuGraphChildGraphNodeGetGraph=10000 cuGraphClone=10000 cuGraphConditionalHandleCreate=12030
    cuGraphCreate=10000 cuGraphDebugDotPrint=11030 cuGraphDestroy=10000 cuGraphDestroyNode=10000
    cuGraphEventRecordNodeGetEvent=11010 cuGraphEventRecordNodeSetEvent=11010
    cuGraphEventWaitNodeGetEvent=11010 cuGraphEventWaitNodeSetEvent=11010
    cuGraphExecBatchMemOpNodeSetParams=11070 cuGraphExecChildGraphNodeSetParams=11010
    cuGraphExecDestroy=10000 cuGraphExecEventRecordNodeSetEvent=11010
    cuGraphExecEventWaitNodeSetEvent=11010 cuGraphExecExternalSemaphoresSignalNodeSetParams=11020
    cuGraphExecExternalSemaphoresWaitNodeSetParams=11020 cuGraphExecGetFlags=12000
    cuGraphExecGetId=13010 cuGraphExecHostNodeSetParams=10020 cuGraphExecKernelNodeSetParams=10010
    cuGraphExecKernelNodeSetParams_v2 cuGraphExecMemcpyNodeSetParams=10020
    cuGraphExecMemsetNodeSetParams=10020 cuGraphExecNodeSetParams=12020 cuGraphExecUpdate=10020
    cuGraphExecUpdate_v2 cuGraphExternalSemaphoresSignalNodeGetParams=11020
    cuGraphExternalSemaphoresSignalNodeSetParams=11020
    cuGraphExternalSemaphoresWaitNodeGetParams=11020
    cuGraphExternalSemaphoresWaitNodeSetParams=11020 cuGraphGetEdges=10000 cuGraphGetEdges_v2
    cuGraphGetId=13010 cuGraphGetNodes=10000 cuGraphGetRootNodes=10000
    cuGraphHostNodeGetParams=10000 cuGraphHostNodeSetParams=10000 cuGraphInstantiate=10000
    cuGraphInstantiateWithFlags=11040 cuGraphInstantiateWithParams=12000
    cuGraphInstantiateWithParams_ptsz cuGraphInstantiate_v2 cuGraphKernelNodeCopyAttributes=11000
    cuGraphKernelNodeGetAttribute=11000 cuGraphKernelNodeGetParams=10000
    cuGraphKernelNodeGetParams_v2 cuGraphKernelNodeSetAttribute=11000
    cuGraphKernelNodeSetParams=10000 cuGraphKernelNodeSetParams_v2 cuGraphLaunch=10000
    cuGraphLaunch_ptsz cuGraphMemAllocNodeGetParams=11040 cuGraphMemFreeNodeGetParams=11040
    cuGraphMemcpyNodeGetParams=10000 cuGraphMemcpyNodeSetParams=10000
    cuGraphMemsetNodeGetParams=10000 cuGraphMemsetNodeSetParams=10000 cuGraphNodeFindInClone=10000
    cuGraphNodeGetContainingGraph=13010 cuGraphNodeGetDependencies=10000
    cuGraphNodeGetDependencies_v2 cuGraphNodeGetDependentNodes=10000 cuGraphNodeGetDependentNodes_v2
    cuGraphNodeGetEnabled=11060 cuGraphNodeGetLocalId=13010 cuGraphNodeGetParams=13020
    cuGraphNodeGetToolsId=13010 cuGraphNodeGetType=10000 cuGraphNodeSetEnabled=11060
    cuGraphNodeSetParams=12020 cuGraphNodeSetParams_v2 cuGraphReleaseUserObject=11030
    cuGraphRemoveDependencies=10000 cuGraphRemoveDependencies_v2 cuGraphRetainUserObject=11030
    cuGraphUpload=11010 cuGraphUpload_ptsz cuGraphicsEGLRegisterImage=7000
    cuGraphicsGLRegisterBuffer=3000 cuGraphicsGLRegisterImage=3000 cuGraphicsMapResources=3000
    cuGraphicsMapResources_ptsz cuGraphicsResourceGetMappedEglFrame=7000
    cuGraphicsResourceGetMappedMipmappedArray=5000 cuGraphicsResourceGetMappedPointer=3000
    cuGraphicsResourceGetMappedPointer_v2 cuGraphicsResourceSetMapFlags=3000
    cuGraphicsResourceSetMapFlags_v2 cuGraphicsSubResourceGetMappedArray=3000
    cuGraphicsUnmapResources=3000 cuGraphicsUnmapResources_ptsz cuGraphicsUnregisterResource=3000
    cuGraphicsVDPAURegisterOutputSurface=3010 cuGraphicsVDPAURegisterVideoSurface=3010
    cuGreenCtxCreate=12040 cuGreenCtxDestroy=12040 cuGreenCtxGetDevResource=12040
    cuGreenCtxGetId=12090 cuGreenCtxRecordEvent=12040 cuGreenCtxStreamCreate=12050
    cuGreenCtxWaitEvent=12040 cuImportExternalMemory=10000 cuImportExternalSemaphore=10000
    cuInit=2000 cuIpcCloseMemHandle=4010 cuIpcGetEventHandle=4010 cuIpcGetMemHandle=4010
    cuIpcOpenEventHandle=4010 cuIpcOpenMemHandle=4010 cuIpcOpenMemHandle_v2
    cuKernelGetAttribute=12000 cuKernelGetFunction=12000 cuKernelGetLibrary=12050
    cuKernelGetName=12030 cuKernelGetParamCount=13020 cuKernelGetParamInfo=12040
    cuKernelSetAttribute=12000 cuKernelSetCacheConfig=12000 cuLaunch=2000
    cuLaunchCooperativeKernel=9000 cuLaunchCooperativeKernelMultiDevice=9000
    cuLaunchCooperativeKernel_ptsz cuLaunchGrid=2000 cuLaunchGridAsync=2000 cuLaunchHostFunc=10000
    cuLaunchHostFunc_ptsz cuLaunchHostFunc_v2 cuLaunchHostFunc_v2_ptsz cuLaunchKernel=4000
    cuLaunchKernelEx=11060 cuLaunchKernelEx_ptsz cuLaunchKernel_ptsz cuLibraryEnumerateKernels=12040
    cuLibraryGetGlobal=12000 cuLibraryGetKernel=12000 cuLibraryGetKernelCount=12040
    cuLibraryGetManaged=12000 cuLibraryGetModule=12000 cuLibraryGetUnifiedFunction=12000
    cuLibraryLoadData=12000 cuLibraryLoadFromFile=12000 cuLibraryUnload=12000 cuLinkAddData=5050
    cuLinkAddData_v2 cuLinkAddFile=5050 cuLinkAddFile_v2 cuLinkComplete=5050 cuLinkCreate=5050
    cuLinkCreate_v2 cuLinkDestroy=5050 cuLogicalEndpointAddDevice=13030
    cuLogicalEndpointBindAddr=13030 cuLogicalEndpointBindMem=13030 cuLogicalEndpointCreate=13030
    cuLogicalEndpointDestroy=13030 cuLogicalEndpointExport=13030 cuLogicalEndpointGetLimits=13030
    cuLogicalEndpointIdRelease=13030 cuLogicalEndpointIdReserve=13030 cuLogicalEndpointImport=13030
    cuLogicalEndpointQuery=13030 cuLogicalEndpointUnbind=13030 cuLogsCurrent=12090
    cuLogsDumpToFile=12090 cuLogsDumpToMemory=12090 cuLogsRegisterCallback=12090
    cuLogsUnregisterCallback=12090 cuMemAddressFree=10020 cuMemAddressReserve=10020 cuMemAdvise=8000
    cuMemAdvise_v2 cuMemAlloc=2000 cuMemAllocAsync=11020 cuMemAllocAsync_ptsz
    cuMemAllocFromPoolAsync=11020 cuMemAllocFromPoolAsync_ptsz cuMemAllocHost=2000 cuMemAllocHost_v2
    cuMemAllocManaged=6000 cuMemAllocPitch=2000 cuMemAllocPitch_v2 cuMemAlloc_v2
    cuMemBatchDecompressAsync=12060 cuMemBatchDecompressAsync_ptsz cuMemCreate=10020
    cuMemDiscardAndPrefetchBatchAsync=13000 cuMemDiscardAndPrefetchBatchAsync_ptsz
    cuMemDiscardBatchAsync=13000 cuMemDiscardBatchAsync_ptsz cuMemExportToShareableHandle=10020
    cuMemFree=2000 cuMemFreeAsync=11020 cuMemFreeAsync_ptsz cuMemFreeHost=2000 cuMemFree_v2
    cuMemGetAccess=10020 cuMemGetAddressRange=2000 cuMemGetAddressRange_v2
    cuMemGetAllocationGranularity=10020 cuMemGetAllocationPropertiesFromHandle=10020
    cuMemGetDefaultMemPool=13000 cuMemGetHandleForAddressRange=11070 cuMemGetInfo=2000
    cuMemGetInfo_v2 cuMemGetLocationInfo=13040 cuMemGetMemPool=13000 cuMemHostAlloc=2020
    cuMemHostGetDevicePointer=2020 cuMemHostGetDevicePointer_v2 cuMemHostGetFlags=2030
    cuMemHostRegister=4000 cuMemHostRegister_v2 cuMemHostUnregister=4000
    cuMemImportFromShareableHandle=10020 cuMemMap=10020 cuMemMapArrayAsync=11010
    cuMemMapArrayAsync_ptsz cuMemPoolCreate=11020 cuMemPoolDestroy=11020
    cuMemPoolExportPointer=11020 cuMemPoolExportToShareableHandle=11020 cuMemPoolGetAccess=11020
    cuMemPoolGetAttribute=11020 cuMemPoolImportFromShareableHandle=11020
    cuMemPoolImportPointer=11020 cuMemPoolSetAccess=11020 cuMemPoolSetAttribute=11020
    cuMemPoolTrimTo=11020 cuMemPrefetchAsync=8000 cuMemPrefetchAsync_ptsz cuMemPrefetchAsync_v2
    cuMemPrefetchAsync_v2_ptsz cuMemPrefetchBatchAsync=13000 cuMemPrefetchBatchAsync_ptsz
    cuMemRangeGetAttribute=8000 cuMemRangeGetAttributes=8000 cuMemRelease=10020
    cuMemRetainAllocationHandle=11000 cuMemSetAccess=10020 cuMemSetMemPool=13000 cuMemUnmap=10020
    cuMemcpy=4000 cuMemcpy2D=2000 cuMemcpy2DAsync=2000 cuMemcpy2DAsync_v2 cuMemcpy2DAsync_v2_ptsz
    cuMemcpy2DUnaligned=2000 cuMemcpy2DUnaligned_v2 cuMemcpy2DUnaligned_v2_ptds cuMemcpy2D_v2
    cuMemcpy2D_v2_ptds cuMemcpy3D=2000 cuMemcpy3DAsync=2000 cuMemcpy3DAsync_v2
    cuMemcpy3DAsync_v2_ptsz cuMemcpy3DBatchAsync=12080 cuMemcpy3DBatchAsync_ptsz
    cuMemcpy3DBatchAsync_v2 cuMemcpy3DBatchAsync_v2_ptsz cuMemcpy3DPeer=4000
    cuMemcpy3DPeerAsync=4000 cuMemcpy3DPeerAsync_ptsz cuMemcpy3DPeer_ptds
    cuMemcpy3DWithAttributesAsync=13020 cuMemcpy3DWithAttributesAsync_ptsz cuMemcpy3D_v2
    cuMemcpy3D_v2_ptds cuMemcpyAsync=4000 cuMemcpyAsync_ptsz cuMemcpyAtoA=2000 cuMemcpyAtoA_v2
    cuMemcpyAtoA_v2_ptds cuMemcpyAtoD=2000 cuMemcpyAtoD_v2 cuMemcpyAtoD_v2_ptds cuMemcpyAtoH=2000
    cuMemcpyAtoHAsync=2000 cuMemcpyAtoHAsync_v2 cuMemcpyAtoHAsync_v2_ptsz cuMemcpyAtoH_v2
    cuMemcpyAtoH_v2_ptds cuMemcpyBatchAsync=12080 cuMemcpyBatchAsync_ptsz cuMemcpyBatchAsync_v2
    cuMemcpyBatchAsync_v2_ptsz cuMemcpyDtoA=2000 cuMemcpyDtoA_v2 cuMemcpyDtoA_v2_ptds
    cuMemcpyDtoD=2000 cuMemcpyDtoDAsync=3000 cuMemcpyDtoDAsync_v2 cuMemcpyDtoDAsync_v2_ptsz
    cuMemcpyDtoD_v2 cuMemcpyDtoD_v2_ptds cuMemcpyDtoH=2000 cuMemcpyDtoHAsync=2000
    cuMemcpyDtoHAsync_v2 cuMemcpyDtoHAsync_v2_ptsz cuMemcpyDtoH_v2 cuMemcpyDtoH_v2_ptds
    cuMemcpyHtoA=2000 cuMemcpyHtoAAsync=2000 cuMemcpyHtoAAsync_v2 cuMemcpyHtoAAsync_v2_ptsz
    cuMemcpyHtoA_v2 cuMemcpyHtoA_v2_ptds cuMemcpyHtoD=2000 cuMemcpyHtoDAsync=2000
    cuMemcpyHtoDAsync_v2 cuMemcpyHtoDAsync_v2_ptsz cuMemcpyHtoD_v2 cuMemcpyHtoD_v2_ptds
    cuMemcpyPeer=4000 cuMemcpyPeerAsync=4000 cuMemcpyPeerAsync_ptsz cuMemcpyPeer_ptds
    cuMemcpyWithAttributesAsync=13020 cuMemcpyWithAttributesAsync_ptsz cuMemcpy_ptds
    cuMemsetD16=2000 cuMemsetD16Async=3020 cuMemsetD16Async_ptsz cuMemsetD16_v2 cuMemsetD16_v2_ptds
    cuMemsetD2D16=2000 cuMemsetD2D16Async=3020 cuMemsetD2D16Async_ptsz cuMemsetD2D16_v2
    cuMemsetD2D16_v2_ptds cuMemsetD2D32=2000 cuMemsetD2D32Async=3020 cuMemsetD2D32Async_ptsz
    cuMemsetD2D32_v2 cuMemsetD2D32_v2_ptds cuMemsetD2D8=2000 cuMemsetD2D8Async=3020
    cuMemsetD2D8Async_ptsz cuMemsetD2D8_v2 cuMemsetD2D8_v2_ptds cuMemsetD32=2000
    cuMemsetD32Async=3020 cuMemsetD32Async_ptsz cuMemsetD32_v2 cuMemsetD32_v2_ptds cuMemsetD8=2000
    cuMemsetD8Async=3020 cuMemsetD8Async_ptsz cuMemsetD8_v2 cuMemsetD8_v2_ptds
    cuMipmappedArrayCreate=5000 cuMipmappedArrayDestroy=5000 cuMipmappedArrayGetLevel=5000
    cuMipmappedArrayGetMemoryRequirements=11060 cuMipmappedArrayGetSparseProperties=11010
    cuModuleEnumerateFunctions=12040 cuModuleGetFunction=2000 cuModuleGetFunctionCount=12040
    cuModuleGetGlobal=2000 cuModuleGetGlobal_v2 cuModuleGetLoadingMode=11070 cuModuleGetSurfRef=3000
    cuModuleGetTexRef=2000 cuModuleLoad=2000 cuModuleLoadData=2000 cuModuleLoadDataEx=2010
    cuModuleLoadFatBinary=2000 cuModuleUnload=2000 cuMulticastAddDevice=12010
    cuMulticastBindAddr=12010 cuMulticastBindAddr_v2 cuMulticastBindMem=12010 cuMulticastBindMem_v2
    cuMulticastCreate=12010 cuMulticastGetGranularity=12010 cuMulticastUnbind=12010
    cuOccupancyAvailableDynamicSMemPerBlock=10020 cuOccupancyMaxActiveBlocksPerMultiprocessor=6050
    cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags=7000 cuOccupancyMaxActiveClusters=11070
    cuOccupancyMaxPotentialBlockSize=6050 cuOccupancyMaxPotentialBlockSizeWithFlags=7000
    cuOccupancyMaxPotentialClusterSize=11070 cuParamSetSize=2000 cuParamSetTexRef=2000
    cuParamSetf=2000 cuParamSeti=2000 cuParamSetv=2000 cuPointerGetAttribute=4000
    cuPointerGetAttributes=7000 cuPointerSetAttribute=6000 cuProfilerInitialize=4000
    cuProfilerStart=4000 cuProfilerStop=4000 cuSignalExternalSemaphoresAsync=10000
    cuSignalExternalSemaphoresAsync_ptsz cuStreamAddCallback=5000 cuStreamAddCallback_ptsz
    cuStreamAttachMemAsync=6000 cuStreamAttachMemAsync_ptsz cuStreamBatchMemOp=8000
    cuStreamBatchMemOp_ptsz cuStreamBatchMemOp_v2 cuStreamBatchMemOp_v2_ptsz
    cuStreamBeginCapture=10000 cuStreamBeginCaptureToCig=13010 cuStreamBeginCaptureToCig_ptsz
    cuStreamBeginCaptureToGraph=12030 cuStreamBeginCaptureToGraph_ptsz cuStreamBeginCapture_ptsz
    cuStreamBeginCapture_v2 cuStreamBeginCapture_v2_ptsz cuStreamBeginRecaptureToGraph=13030
    cuStreamBeginRecaptureToGraph_ptsz cuStreamCopyAttributes=11000 cuStreamCopyAttributes_ptsz
    cuStreamCreate=2000 cuStreamCreateWithPriority=5050 cuStreamDestroy=2000 cuStreamDestroy_v2
    cuStreamEndCapture=10000 cuStreamEndCaptureToCig=13010 cuStreamEndCaptureToCig_ptsz
    cuStreamEndCapture_ptsz cuStreamGetAttribute=11000 cuStreamGetAttribute_ptsz
    cuStreamGetCaptureInfo=10010 cuStreamGetCaptureInfo_ptsz cuStreamGetCaptureInfo_v2
    cuStreamGetCaptureInfo_v2_ptsz cuStreamGetCaptureInfo_v3 cuStreamGetCaptureInfo_v3_ptsz
    cuStreamGetCtx=9020 cuStreamGetCtx_ptsz cuStreamGetCtx_v2 cuStreamGetCtx_v2_ptsz
    cuStreamGetDevResource=13010 cuStreamGetDevResource_ptsz cuStreamGetDevice=12080
    cuStreamGetDevice_ptsz cuStreamGetFlags=5050 cuStreamGetFlags_ptsz cuStreamGetGreenCtx=12040
    cuStreamGetId=12000 cuStreamGetId_ptsz cuStreamGetPriority=5050 cuStreamGetPriority_ptsz
    cuStreamIsCapturing=10000 cuStreamIsCapturing_ptsz cuStreamQuery=2000 cuStreamQuery_ptsz
    cuStreamSetAttribute=11000 cuStreamSetAttribute_ptsz cuStreamSynchronize=2000
    cuStreamSynchronize_ptsz cuStreamUpdateCaptureDependencies=11030
    cuStreamUpdateCaptureDependencies_ptsz cuStreamUpdateCaptureDependencies_v2
    cuStreamUpdateCaptureDependencies_v2_ptsz cuStreamWaitEvent=3020 cuStreamWaitEvent_ptsz
    cuStreamWaitValue32=8000 cuStreamWaitValue32_ptsz cuStreamWaitValue32_v2
    cuStreamWaitValue32_v2_ptsz cuStreamWaitValue64=9000 cuStreamWaitValue64_ptsz
    cuStreamWaitValue64_v2 cuStreamWaitValue64_v2_ptsz cuStreamWriteValue32=8000
    cuStreamWriteValue32_ptsz cuStreamWriteValue32_v2 cuStreamWriteValue32_v2_ptsz
    cuStreamWriteValue64=9000 cuStreamWriteValue64_ptsz cuStreamWriteValue64_v2
    cuStreamWriteValue64_v2_ptsz cuSurfObjectCreate=5000 cuSurfObjectDestroy=5000
    cuSurfObjectGetResourceDesc=5000 cuSurfRefGetArray=3000 cuSurfRefSetArray=3000
    cuTensorMapEncodeIm2col=12000 cuTensorMapEncodeIm2colWide=12080 cuTensorMapEncodeTiled=12000
    cuTensorMapReplaceAddress=12000 cuTensorMapSetAllocationClass=13050 cuTexObjectCreate=5000
    cuTexObjectDestroy=5000 cuTexObjectGetResourceDesc=5000 cuTexObjectGetResourceViewDesc=5000
    cuTexObjectGetTextureDesc=5000 cuTexRefCreate=2000 cuTexRefDestroy=2000 cuTexRefGetAddress=2000
    cuTexRefGetAddressMode=2000 cuTexRefGetAddress_v2 cuTexRefGetArray=2000
    cuTexRefGetBorderColor=8000 cuTexRefGetFilterMode=2000 cuTexRefGetFlags=2000
    cuTexRefGetFormat=2000 cuTexRefGetMaxAnisotropy=5000 cuTexRefGetMipmapFilterMode=5000
    cuTexRefGetMipmapLevelBias=5000 cuTexRefGetMipmapLevelClamp=5000 cuTexRefGetMipmappedArray=5000
    cuTexRefSetAddress=2000 cuTexRefSetAddress2D=2020 cuTexRefSetAddress2D_v2
    cuTexRefSetAddress2D_v3 cuTexRefSetAddressMode=2000 cuTexRefSetAddress_v2 cuTexRefSetArray=2000
    cuTexRefSetBorderColor=8000 cuTexRefSetFilterMode=2000 cuTexRefSetFlags=2000
    cuTexRefSetFormat=2000 cuTexRefSetMaxAnisotropy=5000 cuTexRefSetMipmapFilterMode=5000
    cuTexRefSetMipmapLevelBias=5000 cuTexRefSetMipmapLevelClamp=5000 cuTexRefSetMipmappedArray=5000
    cuThreadExchangeStreamCaptureMode=10010 cuUserObjectCreate=11030 cuUserObjectRelease=11030
    cuUserObjectRetain=11030 cuVDPAUCtxCreate=3010 cuVDPAUCtxCreate_v2 cuVDPAUGetDevice=3010
    cuWaitExternalSemaphoresAsync=10000 cuWaitExternalSemaphoresAsync_ptsz cudbgApiAttach
    cudbgApiDetach cudbgApiInit cudbgGetAPI cudbgGetAPIVersion cudbgPreInit
    cudbgReportAttachProcedureFinished cudbgReportDriverApiError cudbgReportDriverInternalError
}

error_names! {
    CUDA_SUCCESS=0 CUDA_ERROR_INVALID_VALUE=1 CUDA_ERROR_OUT_OF_MEMORY=2
    CUDA_ERROR_NOT_INITIALIZED=3 CUDA_ERROR_DEINITIALIZED=4 CUDA_ERROR_PROFILER_DISABLED=5
    CUDA_ERROR_PROFILER_NOT_INITIALIZED=6 CUDA_ERROR_PROFILER_ALREADY_STARTED=7
    CUDA_ERROR_PROFILER_ALREADY_STOPPED=8 CUDA_ERROR_STUB_LIBRARY=34
    CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER=36 CUDA_ERROR_DEVICE_UNAVAILABLE=46
    CUDA_ERROR_MULTICAST_RESOURCE_FULL=47 CUDA_ERROR_NO_DEVICE=100 CUDA_ERROR_INVALID_DEVICE=101
    CUDA_ERROR_DEVICE_NOT_LICENSED=102 CUDA_ERROR_INVALID_IMAGE=200 CUDA_ERROR_INVALID_CONTEXT=201
    CUDA_ERROR_CONTEXT_ALREADY_CURRENT=202 CUDA_ERROR_MAP_FAILED=205 CUDA_ERROR_UNMAP_FAILED=206
    CUDA_ERROR_ARRAY_IS_MAPPED=207 CUDA_ERROR_ALREADY_MAPPED=208 CUDA_ERROR_NO_BINARY_FOR_GPU=209
    CUDA_ERROR_ALREADY_ACQUIRED=210 CUDA_ERROR_NOT_MAPPED=211 CUDA_ERROR_NOT_MAPPED_AS_ARRAY=212
    CUDA_ERROR_NOT_MAPPED_AS_POINTER=213 CUDA_ERROR_ECC_UNCORRECTABLE=214
    CUDA_ERROR_UNSUPPORTED_LIMIT=215 CUDA_ERROR_CONTEXT_ALREADY_IN_USE=216
    CUDA_ERROR_PEER_ACCESS_UNSUPPORTED=217 CUDA_ERROR_INVALID_PTX=218
    CUDA_ERROR_INVALID_GRAPHICS_CONTEXT=219 CUDA_ERROR_NVLINK_UNCORRECTABLE=220
    CUDA_ERROR_JIT_COMPILER_NOT_FOUND=221 CUDA_ERROR_UNSUPPORTED_PTX_VERSION=222
    CUDA_ERROR_JIT_COMPILATION_DISABLED=223 CUDA_ERROR_UNSUPPORTED_EXEC_AFFINITY=224
    CUDA_ERROR_UNSUPPORTED_DEVSIDE_SYNC=225 CUDA_ERROR_CONTAINED=226
    CUDA_ERROR_INSUFFICIENT_LOADER_VERSION=227 CUDA_ERROR_INVALID_SOURCE=300
    CUDA_ERROR_FILE_NOT_FOUND=301 CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND=302
    CUDA_ERROR_SHARED_OBJECT_INIT_FAILED=303 CUDA_ERROR_OPERATING_SYSTEM=304
    CUDA_ERROR_INVALID_HANDLE=400 CUDA_ERROR_ILLEGAL_STATE=401 CUDA_ERROR_LOSSY_QUERY=402
    CUDA_ERROR_NOT_FOUND=500 CUDA_ERROR_NOT_READY=600 CUDA_ERROR_ILLEGAL_ADDRESS=700
    CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES=701 CUDA_ERROR_LAUNCH_TIMEOUT=702
    CUDA_ERROR_LAUNCH_INCOMPATIBLE_TEXTURING=703 CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED=704
    CUDA_ERROR_PEER_ACCESS_NOT_ENABLED=705 CUDA_ERROR_PRIMARY_CONTEXT_ACTIVE=708
    CUDA_ERROR_CONTEXT_IS_DESTROYED=709 CUDA_ERROR_ASSERT=710 CUDA_ERROR_TOO_MANY_PEERS=711
    CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED=712 CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED=713
    CUDA_ERROR_HARDWARE_STACK_ERROR=714 CUDA_ERROR_ILLEGAL_INSTRUCTION=715
    CUDA_ERROR_MISALIGNED_ADDRESS=716 CUDA_ERROR_INVALID_ADDRESS_SPACE=717 CUDA_ERROR_INVALID_PC=718
    CUDA_ERROR_LAUNCH_FAILED=719 CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE=720
    CUDA_ERROR_TENSOR_MEMORY_LEAK=721 CUDA_ERROR_NOT_PERMITTED=800 CUDA_ERROR_NOT_SUPPORTED=801
    CUDA_ERROR_SYSTEM_NOT_READY=802 CUDA_ERROR_SYSTEM_DRIVER_MISMATCH=803
    CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE=804 CUDA_ERROR_MPS_CONNECTION_FAILED=805
    CUDA_ERROR_MPS_RPC_FAILURE=806 CUDA_ERROR_MPS_SERVER_NOT_READY=807
    CUDA_ERROR_MPS_MAX_CLIENTS_REACHED=808 CUDA_ERROR_MPS_MAX_CONNECTIONS_REACHED=809
    CUDA_ERROR_MPS_CLIENT_TERMINATED=810 CUDA_ERROR_CDP_NOT_SUPPORTED=811
    CUDA_ERROR_CDP_VERSION_MISMATCH=812 CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED=900
    CUDA_ERROR_STREAM_CAPTURE_INVALIDATED=901 CUDA_ERROR_STREAM_CAPTURE_MERGE=902
    CUDA_ERROR_STREAM_CAPTURE_UNMATCHED=903 CUDA_ERROR_STREAM_CAPTURE_UNJOINED=904
    CUDA_ERROR_STREAM_CAPTURE_ISOLATION=905 CUDA_ERROR_STREAM_CAPTURE_IMPLICIT=906
    CUDA_ERROR_CAPTURED_EVENT=907 CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD=908 CUDA_ERROR_TIMEOUT=909
    CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE=910 CUDA_ERROR_EXTERNAL_DEVICE=911
    CUDA_ERROR_INVALID_CLUSTER_SIZE=912 CUDA_ERROR_FUNCTION_NOT_LOADED=913
    CUDA_ERROR_INVALID_RESOURCE_TYPE=914 CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION=915
    CUDA_ERROR_KEY_ROTATION=916 CUDA_ERROR_STREAM_DETACHED=917
    CUDA_ERROR_GRAPH_RECAPTURE_FAILURE=918 CUDA_ERROR_FABRIC_NOT_READY=919 CUDA_ERROR_UNKNOWN=999
}
