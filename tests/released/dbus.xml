<node>
  <node name="io.moorage.Appliance1 /io/moorage/Appliance1">
    <interface name="io.moorage.Appliance1">
      <method name="GetStatus">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="ListUnits">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="ReadLogs">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="FollowJournal">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="InspectBus">
        <arg name="verb" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="CheckNetwork">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="MakeSupportBundle">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="ListUsers">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="AddUser">
        <arg name="name" direction="in" type="s" />
        <arg name="password" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="SetPassword">
        <arg name="name" direction="in" type="s" />
        <arg name="password" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="RemoveUser">
        <arg name="name" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="AnswerChallenges">
        <arg name="answers" direction="in" type="as" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="GetUpdateStatus">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="StageUpdate">
        <arg name="stream" direction="in" type="h" />
        <arg name="size_bytes" direction="in" type="x" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="ActivateUpdate">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="RollBack">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="DiscardUpdate">
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="CheckPassword">
        <arg name="name" direction="in" type="s" />
        <arg name="password" direction="in" type="s" />
        <arg name="source" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="Pair">
        <arg name="password" direction="in" type="s" />
        <arg name="controller_id" direction="in" type="s" />
        <arg name="source" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="Unpair">
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="Reboot">
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="ShutDown">
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="FactoryReset">
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="Enrol">
        <arg name="estate_key" direction="in" type="s" />
        <arg name="generation" direction="in" type="x" />
        <arg name="endorsement" direction="in" type="a{sv}" />
        <arg name="caller_hash" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="OfferToken">
        <arg name="token_hash" direction="in" type="s" />
        <arg name="caller_hash" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="Claim">
        <arg name="generation" direction="in" type="x" />
        <arg name="token_hash" direction="in" type="s" />
        <arg name="signature" direction="in" type="s" />
        <arg name="source" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <property name="Role" type="s" access="read" />
      <property name="Version" type="s" access="read" />
    </interface>
  </node>
  <node name="io.moorage.Appliance1 /io/moorage/Appliance1/jobs/{id}">
    <interface name="io.moorage.Appliance1.Job">
      <method name="Wait">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="Cancel">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <property name="Id" type="s" access="read" />
      <property name="Operation" type="s" access="read" />
      <property name="State" type="s" access="read" />
      <property name="Percent" type="x" access="read" />
      <property name="Message" type="s" access="read" />
      <property name="Error" type="a{sv}" access="read" />
    </interface>
  </node>
  <node name="io.moorage.Ceph1 /io/moorage/Ceph1">
    <interface name="io.moorage.Ceph1">
      <method name="GetNode">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="GetPool">
        <arg name="pool_id" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="Probe">
        <arg name="addresses" direction="in" type="as" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="Join">
        <arg name="pool_id" direction="in" type="s" />
        <arg name="node_id" direction="in" type="s" />
        <arg name="address" direction="in" type="s" />
        <arg name="monitors" direction="in" type="as" />
        <arg name="keys" direction="in" type="a{sv}" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="Leave">
        <arg name="pool_id" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="StartMonitor">
        <arg name="pool_id" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="DiscardMonitor">
        <arg name="pool_id" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="RemoveMonitor">
        <arg name="pool_id" direction="in" type="s" />
        <arg name="node_id" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="AddDisk">
        <arg name="pool_id" direction="in" type="s" />
        <arg name="id" direction="in" type="s" />
        <arg name="disk_id" direction="in" type="s" />
        <arg name="serial" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="SetDraining">
        <arg name="pool_id" direction="in" type="s" />
        <arg name="id" direction="in" type="s" />
        <arg name="draining" direction="in" type="b" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="ReleaseDisk">
        <arg name="pool_id" direction="in" type="s" />
        <arg name="id" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="RemoveDisk">
        <arg name="pool_id" direction="in" type="s" />
        <arg name="id" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="RemoveNode">
        <arg name="pool_id" direction="in" type="s" />
        <arg name="node_id" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="SetHeld">
        <arg name="pool_id" direction="in" type="s" />
        <arg name="node_id" direction="in" type="s" />
        <arg name="held" direction="in" type="b" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="CheckStop">
        <arg name="pool_id" direction="in" type="s" />
        <arg name="node_ids" direction="in" type="as" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="SetShape">
        <arg name="pool_id" direction="in" type="s" />
        <arg name="shape" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <property name="Format" type="x" access="read" />
    </interface>
  </node>
  <node name="io.moorage.Ceph1 /io/moorage/Ceph1/job/{id}">
    <interface name="io.moorage.Ceph1.Job">
      <method name="Wait">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="Cancel">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <property name="Id" type="s" access="read" />
      <property name="Operation" type="s" access="read" />
      <property name="State" type="s" access="read" />
      <property name="Percent" type="x" access="read" />
      <property name="Message" type="s" access="read" />
      <property name="Error" type="a{sv}" access="read" />
    </interface>
  </node>
  <node name="io.moorage.Cluster1 /io/moorage/Cluster1">
    <interface name="io.moorage.Cluster1">
      <method name="GetView">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="SetMode">
        <arg name="armed" direction="in" type="b" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <property name="Mode" type="s" access="read" />
      <property name="Quorum" type="s" access="read" />
    </interface>
  </node>
  <node name="io.moorage.Command1 /io/moorage/Command1">
    <interface name="io.moorage.Command1">
      <method name="RecoverAdmin">
        <arg name="operator" direction="in" type="s" />
        <arg name="password" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
    </interface>
  </node>
  <node name="io.moorage.Host1 /io/moorage/Host1">
    <interface name="io.moorage.Host1">
      <method name="GetFacts">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="GetInventory">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="GetSamples">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="GetLatestSamples">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="ListPci">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="ListVms">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="CreateVm">
        <arg name="name" direction="in" type="s" />
        <arg name="datastore_id" direction="in" type="s" />
        <arg name="vcpus" direction="in" type="x" />
        <arg name="memory_mib" direction="in" type="x" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="InstallController">
        <arg name="id" direction="in" type="s" />
        <arg name="iso_id" direction="in" type="s" />
        <arg name="admin_password" direction="in" type="s" />
        <arg name="name" direction="in" type="s" />
        <arg name="hostname" direction="in" type="s" />
        <arg name="datastore_id" direction="in" type="s" />
        <arg name="vcpus" direction="in" type="x" />
        <arg name="memory_mib" direction="in" type="x" />
        <arg name="disk_mib" direction="in" type="x" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="ListDisks">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="ListDatastores">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="AddDatastore">
        <arg name="name" direction="in" type="s" />
        <arg name="kind" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="ListControllerBackups">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="ReadControllerBackup">
        <arg name="datastore_id" direction="in" type="s" />
        <arg name="name" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="WriteControllerBackup">
        <arg name="datastore_id" direction="in" type="s" />
        <arg name="name" direction="in" type="s" />
        <arg name="size_bytes" direction="in" type="x" />
        <arg name="content" direction="in" type="ay" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="DeleteControllerBackup">
        <arg name="datastore_id" direction="in" type="s" />
        <arg name="name" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="GetNetworking">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="ChangeNetworking">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="ConfirmNetworking">
        <arg name="change" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="UndoNetworking">
        <arg name="change" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="ExchangeFrames">
        <arg name="token" direction="in" type="s" />
        <arg name="host_id" direction="in" type="s" />
        <arg name="network_ids" direction="in" type="as" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="MeasurePath">
        <arg name="address" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="RenewRuleSet">
        <arg name="rule_set" direction="in" type="a{sv}" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="GetCpu">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="RequestCertificate">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="InstallCertificate">
        <arg name="certificate" direction="in" type="s" />
        <arg name="authority" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="SetPeers">
        <arg name="digest" direction="in" type="s" />
        <arg name="peers" direction="in" type="aa{sv}" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="ExpectVm">
        <arg name="move_id" direction="in" type="s" />
        <arg name="vm_id" direction="in" type="s" />
        <arg name="name" direction="in" type="s" />
        <arg name="source_id" direction="in" type="s" />
        <arg name="ticket" direction="in" type="s" />
        <arg name="datastore_id" direction="in" type="s" />
        <arg name="copy" direction="in" type="b" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="DecideDeparture">
        <arg name="move_id" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="ForgetDeparture">
        <arg name="move_id" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="SettleArrival">
        <arg name="move_id" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="SurveyPackage">
        <arg name="path" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="ImportVms">
        <arg name="source" direction="in" type="a{sv}" />
        <arg name="datastore_id" direction="in" type="s" />
        <arg name="vms" direction="in" type="aa{sv}" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="SendPackage">
        <arg name="stream" direction="in" type="h" />
        <arg name="job_id" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="FetchExport">
        <arg name="stream" direction="in" type="h" />
        <arg name="job_id" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="OpenRepository">
        <arg name="repository" direction="in" type="a{sv}" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="ListPoints">
        <arg name="repository" direction="in" type="a{sv}" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="DescribePoint">
        <arg name="repository" direction="in" type="a{sv}" />
        <arg name="point_id" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="ForgetPoints">
        <arg name="repository" direction="in" type="a{sv}" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="CheckRepository">
        <arg name="repository" direction="in" type="a{sv}" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="RestoreAsVm">
        <arg name="repository" direction="in" type="a{sv}" />
        <arg name="point_id" direction="in" type="s" />
        <arg name="id" direction="in" type="s" />
        <arg name="name" direction="in" type="s" />
        <arg name="datastore_id" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="BootPoint">
        <arg name="repository" direction="in" type="a{sv}" />
        <arg name="point_id" direction="in" type="s" />
        <arg name="datastore_id" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="GetBackupOutcome">
        <arg name="job_id" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <property name="Id" type="s" access="read" />
      <property name="Hostname" type="s" access="read" />
      <property name="Version" type="s" access="read" />
      <property name="Kernel" type="s" access="read" />
      <property name="Hypervisor" type="s" access="read" />
      <property name="Accelerator" type="s" access="read" />
      <property name="CpuModel" type="s" access="read" />
      <property name="Cpus" type="x" access="read" />
      <property name="MemoryMib" type="x" access="read" />
      <property name="BootId" type="s" access="read" />
      <property name="ReservedMib" type="x" access="read" />
    </interface>
  </node>
  <node name="io.moorage.Host1 /io/moorage/Host1/datastores/{id}">
    <interface name="io.moorage.Host1.Datastore">
      <method name="RegisterVm">
        <arg name="vm_id" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="AdoptVm">
        <arg name="vm_id" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="Remove">
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="Rename">
        <arg name="name" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="ListFiles">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="ListVms">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="DiscardUpload">
        <arg name="upload_id" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="StoreImage">
        <arg name="stream" direction="in" type="h" />
        <arg name="name" direction="in" type="s" />
        <arg name="format" direction="in" type="s" />
        <arg name="size_bytes" direction="in" type="x" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="DeleteImage">
        <arg name="image_id" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <property name="Id" type="s" access="read" />
      <property name="Name" type="s" access="read" />
      <property name="Kind" type="s" access="read" />
      <property name="Path" type="s" access="read" />
      <property name="State" type="s" access="read" />
      <property name="Detail" type="s" access="read" />
      <property name="Space" type="a{sv}" access="read" />
      <property name="Images" type="aa{sv}" access="read" />
      <property name="Uploads" type="aa{sv}" access="read" />
      <property name="Nfs" type="a{sv}" access="read" />
      <property name="DiskId" type="s" access="read" />
    </interface>
  </node>
  <node name="io.moorage.Host1 /io/moorage/Host1/jobs/{id}">
    <interface name="io.moorage.Host1.Job">
      <method name="Wait">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="Cancel">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <property name="Id" type="s" access="read" />
      <property name="Operation" type="s" access="read" />
      <property name="State" type="s" access="read" />
      <property name="Percent" type="x" access="read" />
      <property name="Message" type="s" access="read" />
      <property name="Error" type="a{sv}" access="read" />
    </interface>
  </node>
  <node name="io.moorage.Host1 /io/moorage/Host1/vms/{id}">
    <interface name="io.moorage.Host1.Vm">
      <method name="Clone">
        <arg name="name" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="Start">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="Stop">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="Reboot">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="Reset">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="Pause">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="Suspend">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="Edit">
        <arg name="revision" direction="in" type="x" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="Delete">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="GetGuest">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="Exec">
        <arg name="argv" direction="in" type="as" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="OpenConsole">
        <arg name="stream" direction="in" type="h" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="OpenSerial">
        <arg name="stream" direction="in" type="h" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="ReadFile">
        <arg name="path" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="WriteFile">
        <arg name="path" direction="in" type="s" />
        <arg name="data" direction="in" type="ay" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="CreateSnapshot">
        <arg name="name" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="RevertSnapshot">
        <arg name="snapshot_id" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="DeleteSnapshot">
        <arg name="snapshot_id" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="Unregister">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="GetSamples">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="GetFirewall">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="SetFirewall">
        <arg name="revision" direction="in" type="x" />
        <arg name="firewall" direction="in" type="a{sv}" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="GetCpu">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="Send">
        <arg name="move_id" direction="in" type="s" />
        <arg name="destination_id" direction="in" type="s" />
        <arg name="ticket" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="MoveDisks">
        <arg name="datastore_id" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="Export">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="BackUp">
        <arg name="repository" direction="in" type="a{sv}" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="Restore">
        <arg name="repository" direction="in" type="a{sv}" />
        <arg name="point_id" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="object" direction="out" type="o" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <property name="Vcpus" type="x" access="read" />
      <property name="MemoryMib" type="x" access="read" />
      <property name="Disks" type="aa{sv}" access="read" />
      <property name="Nics" type="aa{sv}" access="read" />
      <property name="Preset" type="s" access="read" />
      <property name="CoresPerSocket" type="x" access="read" />
      <property name="ThreadsPerCore" type="x" access="read" />
      <property name="CpuModel" type="s" access="read" />
      <property name="PinnedCpus" type="ax" access="read" />
      <property name="Firmware" type="s" access="read" />
      <property name="SecureBoot" type="b" access="read" />
      <property name="Tpm" type="b" access="read" />
      <property name="BootOrder" type="as" access="read" />
      <property name="Disc" type="a{sv}" access="read" />
      <property name="CloudInit" type="b" access="read" />
      <property name="DetachedDisks" type="aa{sv}" access="read" />
      <property name="PciDevices" type="as" access="read" />
      <property name="Id" type="s" access="read" />
      <property name="Name" type="s" access="read" />
      <property name="State" type="s" access="read" />
      <property name="GuestAgent" type="s" access="read" />
      <property name="Notes" type="s" access="read" />
      <property name="Tags" type="as" access="read" />
      <property name="Autostart" type="b" access="read" />
      <property name="StartOrder" type="x" access="read" />
      <property name="StartDelayS" type="x" access="read" />
      <property name="Revision" type="x" access="read" />
      <property name="Template" type="b" access="read" />
      <property name="Pending" type="as" access="read" />
      <property name="NextStart" type="a{sv}" access="read" />
      <property name="Folder" type="s" access="read" />
      <property name="Fault" type="s" access="read" />
      <property name="Snapshots" type="aa{sv}" access="read" />
      <property name="SnapshotId" type="s" access="read" />
      <property name="Filters" type="aa{sv}" access="read" />
      <property name="RuleSets" type="aa{sv}" access="read" />
      <property name="Protected" type="b" access="read" />
      <property name="Priority" type="s" access="read" />
    </interface>
  </node>
  <node name="io.moorage.Installer1 /io/moorage/Installer1">
    <interface name="io.moorage.Installer1">
      <method name="GetMachine">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="SetKeyboard">
        <arg name="keyboard" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="Install">
        <arg name="disk" direction="in" type="s" />
        <arg name="hostname" direction="in" type="s" />
        <arg name="admin_password" direction="in" type="s" />
        <arg name="network" direction="in" type="a{sv}" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="GetProgress">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="Leave">
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <property name="Role" type="s" access="read" />
      <property name="Version" type="s" access="read" />
    </interface>
  </node>
  <node name="io.moorage.Lease1 /io/moorage/Lease1">
    <interface name="io.moorage.Lease1">
      <method name="GetStatus">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="Configure">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="EndQuarantine">
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="Inspect">
        <arg name="datastore_id" direction="in" type="s" />
        <arg name="vm_ids" direction="in" type="as" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="Probe">
        <arg name="datastore_id" direction="in" type="s" />
        <arg name="nonce" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="Surrender">
        <arg name="datastore_id" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="Retire">
        <arg name="datastore_id" direction="in" type="s" />
        <arg name="host_id" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="Watch">
        <arg name="host_id" direction="in" type="s" />
        <arg name="datastores" direction="in" type="aa{sv}" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="Acquire">
        <arg name="datastore_id" direction="in" type="s" />
        <arg name="vm_id" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="Admit">
        <arg name="vm_id" direction="in" type="s" />
        <arg name="paths" direction="in" type="as" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="Release">
        <arg name="datastore_id" direction="in" type="s" />
        <arg name="vm_id" direction="in" type="s" />
        <arg name="serial" direction="in" type="x" />
        <arg name="running" direction="in" type="b" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="Promise">
        <arg name="host_id" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <property name="Format" type="x" access="read" />
    </interface>
  </node>
  <node name="io.moorage.Mesh1 /io/moorage/Mesh1">
    <interface name="io.moorage.Mesh1">
      <method name="GetStatus">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="Apply">
        <arg name="digest" direction="in" type="s" />
        <arg name="mtu" direction="in" type="x" />
        <arg name="peers" direction="in" type="aa{sv}" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="Leave">
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="Echo">
        <arg name="padding" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="Probe">
        <arg name="addresses" direction="in" type="as" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <property name="Interface" type="s" access="read" />
      <property name="Port" type="x" access="read" />
    </interface>
  </node>
  <node name="io.moorage.Mount1 /io/moorage/Mount1">
    <interface name="io.moorage.Mount1">
      <method name="ListDisks">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="Mount">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="Unmount">
        <arg name="options" direction="in" type="a{sv}" />
      </method>
    </interface>
  </node>
  <node name="io.moorage.Network1 /io/moorage/Network1">
    <interface name="io.moorage.Network1">
      <method name="ListNics">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="GetManagement">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="ChangeManagement">
        <arg name="nic" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="ConfirmChange">
        <arg name="change" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="UndoChange">
        <arg name="change" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="GetNetworking">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="GetWiring">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="ChangeNetworking">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="ConfirmNetworking">
        <arg name="change" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="UndoNetworking">
        <arg name="change" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="ExchangeFrames">
        <arg name="token" direction="in" type="s" />
        <arg name="host_id" direction="in" type="s" />
        <arg name="network_ids" direction="in" type="as" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="MeasurePath">
        <arg name="address" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="AdmitPeers">
        <arg name="addresses" direction="in" type="as" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="AdmitToDoor">
        <arg name="addresses" direction="in" type="as" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="FilterPorts">
        <arg name="vm_id" direction="in" type="s" />
        <arg name="firewall" direction="in" type="a{sv}" />
        <arg name="options" direction="in" type="a{sv}" />
      </method>
      <method name="ListFiltered">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
    </interface>
  </node>
  <node name="io.moorage.Peer1 /io/moorage/Peer1">
    <interface name="io.moorage.Peer1">
      <method name="AskPromise">
        <arg name="host_id" direction="in" type="s" />
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="Survey">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <method name="GetMembership">
        <arg name="options" direction="in" type="a{sv}" />
        <arg name="result" direction="out" type="a{sv}" />
      </method>
      <property name="Service" type="s" access="read" />
    </interface>
  </node>
</node>
