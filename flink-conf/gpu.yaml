# Append this after cluster.yaml on TaskManagers that have an NVIDIA card. Only the photo job uses one.

external-resources: gpu
external-resource.gpu.amount: 1
external-resource.gpu.driver-factory.class: org.apache.flink.externalresource.gpu.GPUDriverFactory
# Keeps two TaskManagers on one machine from taking the same card.
external-resource.gpu.param.discovery-script.args: --enable-coordination-mode
external-resource.gpu.kubernetes.config-key: nvidia.com/gpu
