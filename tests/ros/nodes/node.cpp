// An ordinary rclcpp node, which knows nothing of Bora.
//   node serve  echoes topics, and has a service, a parameter and an action, until Ctrl-C
//   node use    uses all of those, and fails if any is wrong
//   node watch  says when the serving node joins the graph, and ends when it has left
#include <algorithm>
#include <cstdio>
#include <rclcpp/rclcpp.hpp>
#include <rclcpp_action/rclcpp_action.hpp>
#include <test_msgs/action/fibonacci.hpp>
#include <test_msgs/message_fixtures.hpp>
#include <test_msgs/srv/basic_types.hpp>

using namespace std::chrono_literals;
using test_msgs::action::Fibonacci;
using Service = test_msgs::srv::BasicTypes;

namespace
{

rclcpp::Node::SharedPtr node;
std::vector<std::shared_ptr<void>> kept;

void say(const char *line)
{
    puts(line);
    fflush(stdout);
}

void require(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "wrong: %s\n", what);
        _Exit(1);
    }
}

template <typename Condition> void spin_until(Condition holds)
{
    rclcpp::executors::SingleThreadedExecutor executor;
    executor.add_node(node);
    while (!holds())
        executor.spin_once(20ms);
}

template <typename Future> auto result_of(Future future)
{
    spin_until([&] { return future.wait_for(0s) == std::future_status::ready; });
    return future.get();
}

// Late joiners get everything, so that nothing depends on the order of discovery.
const auto everything = rclcpp::QoS(rclcpp::KeepAll()).transient_local();

template <typename Message> void echo(const std::string &topic)
{
    auto publisher = node->create_publisher<Message>(topic + "/echo", everything);
    kept.push_back(node->create_subscription<Message>(
        topic, everything, [publisher](const Message &message) { publisher->publish(message); }));
}

template <typename Message>
void check_echo(const std::string &topic, const std::vector<std::shared_ptr<Message>> &messages)
{
    size_t echoed = 0;
    auto subscription = node->create_subscription<Message>(
        topic + "/echo", everything,
        [&](const Message &message) { require(message == *messages.at(echoed++), topic.c_str()); });
    auto publisher = node->create_publisher<Message>(topic, everything);
    for (const auto &message : messages)
        if (publisher->can_loan_messages()) {
            auto loan = publisher->borrow_loaned_message();
            loan.get() = *message;
            publisher->publish(std::move(loan));
        } else {
            publisher->publish(*message);
        }
    spin_until([&] { return echoed == messages.size(); });
}

void serve()
{
    echo<test_msgs::msg::BasicTypes>("basic");
    echo<test_msgs::msg::MultiNested>("nested");
    echo<test_msgs::msg::WStrings>("wide");
    node->declare_parameter("gain", 1.5);
    kept.push_back(node->create_service<Service>(
        "double", [](Service::Request::SharedPtr request, Service::Response::SharedPtr response) {
            response->int64_value = 2 * request->int64_value;
            response->string_value = request->string_value + request->string_value;
        }));
    kept.push_back(rclcpp_action::create_server<Fibonacci>(
        node, "fibonacci",
        [](auto &, auto) { return rclcpp_action::GoalResponse::ACCEPT_AND_EXECUTE; },
        [](auto) { return rclcpp_action::CancelResponse::REJECT; },
        [](auto goal) {
            auto result = std::make_shared<Fibonacci::Result>();
            auto &numbers = result->sequence = {0, 1};
            while (static_cast<int>(numbers.size()) <= goal->get_goal()->order)
                numbers.push_back(numbers.end()[-1] + numbers.end()[-2]);
            goal->succeed(result);
        }));
    say("ready");
    rclcpp::spin(node);
}

bool sees_server()
{
    auto names = node->get_node_names();
    return std::count(names.begin(), names.end(), "/test/serve") == 1;
}

// Each client is new, so each call is a first one.
void check_service()
{
    for (int i = 1; i <= 20; i++) {
        auto client = node->create_client<Service>("double");
        client->wait_for_service();
        auto request = std::make_shared<Service::Request>();
        request->int64_value = i;
        request->string_value = "ab";
        auto response = result_of(client->async_send_request(request));
        require(response->int64_value == 2 * i && response->string_value == "abab", "the reply");
    }
}

void check_parameters()
{
    rclcpp::AsyncParametersClient client(node, "serve");
    client.wait_for_service();
    require(result_of(client.get_parameters({"gain"})).at(0).as_double() == 1.5, "the first gain");
    require(result_of(client.set_parameters({{"gain", 2.5}})).at(0).successful, "setting the gain");
    require(result_of(client.get_parameters({"gain"})).at(0).as_double() == 2.5, "the new gain");
}

void check_action()
{
    auto client = rclcpp_action::create_client<Fibonacci>(node, "fibonacci");
    client->wait_for_action_server();
    Fibonacci::Goal goal;
    goal.order = 10;
    auto outcome = result_of(client->async_get_result(result_of(client->async_send_goal(goal))));
    require(outcome.result->sequence.back() == 55, "the action's result");
}

void check_graph()
{
    spin_until(sees_server);
    spin_until([] {
        auto services = node->get_service_names_and_types_by_node("serve", "/test");
        auto publishers = node->get_publishers_info_by_topic("/test/basic/echo");
        return services["/test/double"] == std::vector<std::string>{"test_msgs/srv/BasicTypes"} &&
               publishers.size() == 1 && publishers[0].node_name() == "serve" &&
               publishers[0].topic_type() == "test_msgs/msg/BasicTypes";
    });
}

void use()
{
    check_service();
    say("service");
    check_echo("basic", get_messages_basic_types());
    check_echo("nested", get_messages_multi_nested());
    check_echo("wide", get_messages_wstrings());
    say("topics");
    check_parameters();
    say("parameters");
    check_action();
    say("action");
    check_graph();
    say("graph");
}

void watch()
{
    spin_until(sees_server);
    say("joined");
    spin_until([] { return !sees_server() && node->count_publishers("/test/basic/echo") == 0; });
    say("left");
}

} // namespace

int main(int argc, char **argv)
try {
    require(argc == 2, "the arguments");
    rclcpp::init(argc, argv);
    std::string role = argv[1];
    node = std::make_shared<rclcpp::Node>(role, "/test");
    say(rmw_get_implementation_identifier());
    (role == "serve" ? serve : role == "use" ? use : watch)();
    kept.clear();
    node.reset();
    rclcpp::shutdown();
    say("ended");
} catch (const std::exception &error) {
    require(false, error.what());
}
