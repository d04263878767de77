import java.awt.GridLayout;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.swing.*;

public class Invoice extends JFrame {
    final JTextField customer = new JTextField(20);
    final JComboBox<String> currency = new JComboBox<>(new String[] {"EUR", "USD", "JPY"});
    final JCheckBox paid = new JCheckBox("Paid");

    Invoice() {
        super("Invoice");
        JButton button = new JButton("Save");
        JMenuItem item = new JMenuItem("Save");
        button.addActionListener(event -> save());
        item.addActionListener(event -> save());
        setJMenuBar(new JMenuBar());
        getJMenuBar().add(new JMenu("File")).add(item);
        setLayout(new GridLayout(0, 2));
        for (JComponent part : new JComponent[] {new JLabel("Customer"), customer, new JLabel("Currency"), currency, paid, button}) {
            add(part);
        }
        pack();
    }

    void save() {
        try {
            Files.writeString(Path.of("invoice.txt"), customer.getText() + "|" + currency.getSelectedItem() + "|" + paid.isSelected());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static void main(String[] args) {
        SwingUtilities.invokeLater(() -> new Invoice().setVisible(true));
    }
}
