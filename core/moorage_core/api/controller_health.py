"""The health centre, and where its news goes."""

from moorage_core.api.capabilities import HANDLE_ALARMS, MANAGE_NOTIFICATIONS, READ, READ_METRICS
from moorage_core.api.operation import Api, Deadline, Operation
from moorage_core.contracts import monitoring, notifications
from moorage_core.contracts.checklist import Checklist
from moorage_core.contracts.common import Done, Nothing
from moorage_core.contracts.tasks import Paged


class HealthOperations(Api):
    prefix = "/api/v1"

    list_past_alarms = Operation(
        "GET /past-alarms", Paged, monitoring.Alarms, READ, "List cleared alarms, the last first"
    )
    acknowledge_alarm = Operation(
        "PUT /alarms/{id}/acknowledgement",
        monitoring.AcknowledgeAlarm,
        monitoring.Alarm,
        HANDLE_ALARMS,
        "Tell others that an alarm is being seen to",
    )
    unacknowledge_alarm = Operation(
        "DELETE /alarms/{id}/acknowledgement",
        monitoring.AlarmRef,
        monitoring.Alarm,
        HANDLE_ALARMS,
        "Take an acknowledgement back",
    )
    silence_alarm = Operation(
        "PUT /alarms/{id}/silence",
        monitoring.SilenceAlarm,
        monitoring.Alarm,
        HANDLE_ALARMS,
        "Notify nobody of an alarm for some time",
    )
    unsilence_alarm = Operation(
        "DELETE /alarms/{id}/silence",
        monitoring.AlarmRef,
        monitoring.Alarm,
        HANDLE_ALARMS,
        "End a silence early",
    )
    get_checklist = Operation(
        "GET /checklist",
        Nothing,
        Checklist,
        READ,
        "Read which steps toward a protected cluster are done",
    )
    get_fleet_samples = Operation(
        "GET /fleet/samples",
        monitoring.ReadFleetSamples,
        monitoring.FleetSamples,
        READ_METRICS,
        "Read the whole fleet's load, storage and alarms over time",
    )
    list_channels = Operation(
        "GET /channels",
        Paged,
        notifications.Channels,
        MANAGE_NOTIFICATIONS,
        "List where alarms and logs are sent, and how the last delivery went",
    )
    create_channel = Operation(
        "POST /channels",
        notifications.CreateChannel,
        notifications.Channel,
        MANAGE_NOTIFICATIONS,
        "Add a mail server, a webhook or a syslog receiver",
    )
    edit_channel = Operation(
        "PUT /channels/{id}",
        notifications.EditChannel,
        notifications.Channel,
        MANAGE_NOTIFICATIONS,
        "Change a channel's settings",
    )
    delete_channel = Operation(
        "DELETE /channels/{id}",
        notifications.ChannelRef,
        Done,
        MANAGE_NOTIFICATIONS,
        "Remove a channel, with what waits for it",
    )
    test_channel = Operation(
        "POST /channels/{id}/test",
        notifications.ChannelRef,
        Done,
        MANAGE_NOTIFICATIONS,
        "Send a test now, and fail with the reason if it is not taken",
        deadline=Deadline.LONG,
    )


class MetricsApi(Api):
    """Where Prometheus looks, and in its text format, so no part of the JSON API."""

    scrape = Operation("GET /metrics", Nothing, Done, READ_METRICS, "Read the metrics")
